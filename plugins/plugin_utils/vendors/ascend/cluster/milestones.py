"""The points that installing the cluster's side passes, each judged from one reading of the cluster."""

from __future__ import annotations

from collections.abc import Callable

from ..model import Problem
from ..plan import cluster as cluster_side
from ..plan import form, nfd, olm
from ..plan.context import Choices
from .state import Cluster, query

# A failed CSV can recover, and a form takes a moment to reach the policy; neither takes long if it happens at all.
PATIENCE = {"csv-failed": 20, "switch-ignored": 30}


def _catalog(choices: Choices, cluster: Cluster) -> list[Problem]:
    fix = "check that the upload went to this cluster; a new version can take 15 minutes to show"
    if not olm.is_offered(choices, cluster):
        return [Problem("not-in-catalog", "the catalog does not offer it yet", olm.csv_name(choices), fix)]
    return []


def _nfd_offer(choices: Choices, cluster: Cluster) -> list[Problem]:
    fix = "check the upload, or name the plugin's module in npu_nfd_module"
    offered = nfd.nfd_modules(choices.settings, cluster)
    return [] if offered else [Problem("no-nfd", "ACP offers no NFD plugin yet", "its ModuleConfig", fix)]


def _nfd(choices: Choices, cluster: Cluster) -> list[Problem]:
    phases = query("[].phase", nfd.nfd_modules(choices.settings, cluster, "installed"))
    found = "no NFD worker that takes rules" + "".join(f"; its plugin is {phase}" for phase in phases)
    return [] if nfd.has_nfd(cluster) else [Problem("no-nfd", found, "NFD", "look at its pods and events")]


def _install_plan(choices: Choices, cluster: Cluster) -> list[Problem]:
    if olm.install_plan(choices, cluster) or olm.csv(choices, cluster):
        return []
    conditions = query("status.conditions[?status=='True'].join(': ', [type, message || ''])", cluster.subscription)
    found = f"the Subscription has no InstallPlan for it ({'; '.join(conditions or ['no condition is set'])})"
    return [
        Problem("no-install-plan", found, f"one for {olm.csv_name(choices)}", "check the catalog, channel and version")
    ]


def _operator(choices: Choices, cluster: Cluster) -> list[Problem]:
    status = olm.csv(choices, cluster).get("status", {})
    if olm.awaits_approval(choices, cluster):
        # An upgrade passes through each version between, and each needs its own approval.
        return []
    if status.get("phase") == "Succeeded":
        if cluster.apis.keys() & {"NPUOperatorCtl", "NPUClusterPolicy"}:
            return []
        needed = "NPUOperatorCtl or NPUClusterPolicy"
        return [Problem("no-form", "the operator serves neither kind of form", needed, "check npu_operator_package")]
    state = (
        status.get("phase")
        or f"absent, with its InstallPlan {query('status.phase', olm.install_plan(choices, cluster))}"
    )
    found = f"CSV {olm.csv_name(choices)} is {state}" + "".join(
        f": {status[key]}" for key in ("reason", "message") if key in status
    )
    namespace = query("metadata.namespace", cluster.subscription)
    fix = f"see `kubectl -n {namespace} describe csv` and the operator's pod, then run again"
    return [Problem("csv-failed" if state == "Failed" else "csv-pending", found.rstrip("."), "Succeeded", fix)]


def _policy(choices: Choices, cluster: Cluster) -> list[Problem]:
    if not cluster.policy:
        said = "; ".join(query("status.conditions[].message", cluster.control) or [])
        return [
            Problem(
                "no-policy", f"no NPUClusterPolicy {said}".strip(), "the policy `cluster`", "read the operator's log"
            )
        ]
    wrong = form.ineffective(choices, cluster.policy)
    if not wrong and cluster_side.driver_pods_linger(choices, cluster):
        found = f"{cluster.running('driver')[0]} still exists"
        return [Problem("driver-pods", found, "it gone, before we own the driver", "read the operator's log")]
    return wrong


MILESTONES: dict[str, tuple[str, Callable[[Choices, Cluster], list[Problem]]]] = {
    "catalog": ("the operator to show in the catalog", _catalog),
    "nfd_offer": ("ACP to offer its NFD plugin", _nfd_offer),
    "nfd": ("Node Feature Discovery", _nfd),
    "install_plan": ("OLM to plan the install", _install_plan),
    "operator": ("the operator to install", _operator),
    "policy": ("the NPUClusterPolicy to show our switches", _policy),
}
