"""Plans the cluster's side for any delivery, and judges whether it works."""

from __future__ import annotations

from .. import datafile
from ..cluster.state import Cluster, Workload, is_ours, query
from ..model import OURS, Json, Plan, Problem, listing
from . import charts, driver_image, form, labels, mindcluster, nfd, olm
from .context import Choices, Run

SERVICE_MONITOR = "npu-exporter-servicemonitor"
SINGLE_INSTANCE = ("ascend_operator", "clusterd", "volcano")


def installed_delivery(cluster: Cluster) -> str:
    if cluster.subscription:
        return "olm"
    if cluster.policy or "npu-operator" in cluster.releases:
        return "helm"
    return "mindcluster" if any(item.helm_release == "mindcluster" for item in cluster.workloads) else ""


def is_somebody_elses(cluster: Cluster) -> bool:
    """The operator was set up by hand: we use it as it is, and change none of its switches."""
    if cluster.subscription:
        return bool(cluster.policy) and not is_ours(cluster.control or cluster.policy)
    release = cluster.releases.get("npu-operator")
    return bool(cluster.policy) and not (release and release.ours)


def check_delivery(delivery: str, cluster: Cluster) -> list[Problem]:
    installed = installed_delivery(cluster)
    if installed in ("", delivery):
        return []
    fix = f"set npu_operator_delivery={installed}, or remove that delivery first with uninstall.yml"
    return [
        Problem(
            "delivery-changed", f"this cluster has the delivery {installed}", f"nothing in the way of {delivery}", fix
        )
    ]


def plan(choices: Choices, cluster: Cluster, run: Run, driver_tags: set[str]) -> Plan:
    result, settings = Plan(), choices.settings
    delivery = settings.operator_delivery
    if delivery == "managed":
        result.problems += _scheduler_conflicts(cluster) + _absent_from_console(cluster)
    else:
        _check_components(choices, cluster, result)
        _check_masters(choices, cluster, result)
    if settings.has_operator:
        discovery = nfd.plan_nfd(settings, cluster, run)
        needs_upload = "nfd_plugin" in discovery.steps and not nfd.nfd_modules(settings, cluster)
        operator = (
            olm.plan(choices, cluster, run, needs_upload)
            if delivery == "olm"
            else charts.plan_openfuyao(choices, cluster, run)
        )
        result.steps |= {name: step for name, step in operator.steps.items() if name == "upload"}
        for part in (discovery, driver_image.plan_whitelist(choices, cluster, driver_tags), operator):
            result.merge(part)
        if result.steps or form.ineffective(choices, cluster.policy) or driver_pods_linger(choices, cluster):
            result.add("confirm", "confirm each switch in the NPUClusterPolicy")
    elif delivery == "mindcluster":
        result.merge(mindcluster.plan_mindcluster(choices, cluster, run))
    if choices.runtime_owner == "host" and not cluster.runtime_class:
        runtime_class = {"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "handler": "ascend"}
        definition = {**runtime_class, "metadata": {"name": "ascend", "labels": OURS}}
        result.add("runtime_class", "create the RuntimeClass ascend", definitions=[definition])
    for name in cluster.missing_pull_secrets:
        fix = "create it, or set npu_pull_secrets_namespace"
        result.block(
            "pull-secret",
            f"no Secret {name} in {settings.pull_secrets_namespace}",
            "it, to copy to the components",
            fix,
        )
    return result


def driver_pods_linger(choices: Choices, cluster: Cluster) -> bool:
    return not choices.switches["driver"] and bool(cluster.running("driver"))


def _check_components(choices: Choices, cluster: Cluster, result: Plan) -> None:
    components, on = table("components"), choices.switches
    by_policy = form.managed(cluster.policy) if cluster.policy else {}
    for key in (key for key in components if on[key] and not by_policy.get(key)):
        others = [item for item in cluster.running(key) if item.helm_release != "mindcluster"]
        if others:
            variable = "npu_driver_owner=host" if key == "driver" else f"npu_{key}_enabled=false"
            found = f"{components[key]['title']} is already installed, as {others[0]}"
            result.block("already-installed", found, "one owner for it", f"set {variable}, or remove that one")
    if on["volcano"] and choices.settings.operator_delivery == "olm":
        fix = "install ACP's Volcano cluster plugin, and set npu_volcano_enabled=false"
        result.block(
            "no-such-component", "Alauda's operator does not deploy Volcano", "only components that it has", fix
        )
    elif on["clusterd"] and not on["volcano"] and not cluster.running("volcano"):
        own = (
            "install ACP's Volcano cluster plugin"
            if choices.settings.operator_delivery == "olm"
            else "set npu_volcano_enabled=true"
        )
        result.block("needs-volcano", "ClusterD is on, and the cluster has no Volcano", "Volcano", own)
    if is_somebody_elses(cluster):
        for key in (key for key in components if on[key] != by_policy[key]):
            found = (
                f"{components[key]['title']} is {'on' if by_policy[key] else 'off'} in a form that we did not create"
            )
            result.block(
                "foreign-form", found, "it as the inventory asks", "change it in that form, or leave the variable unset"
            )


def _check_masters(choices: Choices, cluster: Cluster, result: Plan) -> None:
    settings = choices.settings
    masters = labels.masters(settings, cluster.nodes)
    unknown = [name for name in settings.master_nodes if name not in cluster.nodes]
    needed = "a Node for the label masterselector"
    if unknown:
        result.block("no-master", f"no Node is named {listing(unknown)}", needed, "correct npu_master_nodes")
    elif settings.has_operator and not masters:
        result.block("no-master", "no control-plane Node is visible", needed, "name one in npu_master_nodes")
    elif not settings.has_operator and any(choices.switches[key] for key in SINGLE_INSTANCE):
        lasting = "[?effect!='PreferNoSchedule' && !starts_with(key, 'node.kubernetes.io/')]"
        if all(query(lasting, node.taints) for node in masters):
            found = "every master is tainted, and MindCluster's Deployments tolerate nothing"
            result.block("no-master", found, f"{needed} without taints", "name one in npu_master_nodes")


def _scheduler_conflicts(cluster: Cluster) -> list[Problem]:
    """CCE AI Job Scheduler's object names are unpublished. It is a Volcano, so any second one counts."""
    schedulers = [item for item in cluster.running("volcano") if "controller" not in item.name]
    return [
        Problem(
            "conflicting-scheduler",
            f"a second Volcano scheduler, {item}, such as CCE AI Job Scheduler",
            "only the one that comes with Ascend MindX DL",
            "uninstall it in the cloud console",
        )
        for item in schedulers
        if (item.namespace, item.name) != ("volcano-system", "volcano-scheduler")
    ]


def _console_workloads(cluster: Cluster) -> list[tuple[Json, list[Workload]]]:
    return [
        (
            entry,
            [
                item
                for item in cluster.workloads
                if item.namespace == entry["namespace"] and item.name.startswith(entry["name"])
            ],
        )
        for entry in table("charts")["managed"]
    ]


def _absent_from_console(cluster: Cluster) -> list[Problem]:
    absent = ["{namespace}/{name}".format_map(entry) for entry, found in _console_workloads(cluster) if not found]
    fix = "install the Ascend MindX DL component in the cloud console"
    return [Problem("not-installed", f"no {listing(absent)}", "the console's workloads", fix)] if absent else []


def policy_trouble(policy: Json) -> Problem | None:
    if not policy:
        return Problem("no-policy", "no NPUClusterPolicy", "the policy `cluster`", "run site.yml")
    phase = query("status.phase", policy) or "without a status"
    condition = query("status.conditions[?status=='True'] | [0]", policy) or {}
    reason = condition.get("reason", "")
    if (phase, reason) == ("Ready", "Reconciled"):
        return None
    found = f"the NPUClusterPolicy is {phase} ({reason or 'no reason'}: {condition.get('message', '').rstrip('.')})"
    if phase == "Ready":
        fix = (
            "check that NFD's worker runs on the nodes with cards, and that they have its pci-1200_19e5_<device> label"
        )
        return Problem(
            "no-npu-nodes", f"{found}, which means that it found no NPU node", "Ready because Reconciled", fix
        )
    return Problem(
        "policy-not-ready", found, "Ready because Reconciled", "read the operator's log, and its pods' events"
    )


def health(choices: Choices, cluster: Cluster, has_cards: bool) -> list[Problem]:
    """What keeps the cluster's side from being green."""
    settings = choices.settings
    if settings.has_operator:
        trouble = policy_trouble(cluster.policy)
        if trouble:
            return [trouble]
        # Only Alauda's operator promises one.
        if (
            settings.operator_delivery == "olm"
            and choices.switches["exporter"]
            and SERVICE_MONITOR not in query("[].metadata.name", cluster.monitoring.get("ServiceMonitor", []))
        ):
            fix = "check that the Prometheus operator's CRDs are installed, and read the operator's log"
            return [Problem("no-servicemonitor", "no ServiceMonitor for the exporter", SERVICE_MONITOR, fix)]
        return []
    if settings.operator_delivery == "managed":
        problems = _scheduler_conflicts(cluster) + _absent_from_console(cluster)
        workloads = [item for __, found in _console_workloads(cluster) for item in found]
    else:
        workloads = [item for item in cluster.workloads if item.helm_release == "mindcluster"]
        problems = (
            [] if workloads else [Problem("not-installed", "no MindCluster workload", "its release", "run site.yml")]
        )
    for item in workloads:
        # A plugin for another chip rightly has no pod, as does every DaemonSet in a cluster without cards.
        idle = not any(
            other.desired for other in workloads if (other.kind, other.component) == (item.kind, item.component)
        )
        if item.ready < item.desired or (idle and (has_cards or item.kind == "Deployment")):
            fix = f"see `kubectl -n {item.namespace} describe {item.kind.lower()} {item.name}` and its pods"
            problems.append(
                Problem(
                    "not-running", f"{item} has {item.ready} of {item.desired} pods ready", "all, and at least one", fix
                )
            )
    return problems
