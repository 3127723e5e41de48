"""Plans the removal of what we installed, and of nothing else."""

from __future__ import annotations

from ..cluster.read import UNREADABLE
from ..cluster.state import Cluster, is_ours
from ..model import PREFIX, Json, Plan, listing
from ..observation import APT_KERNEL_PIN
from . import cambricon, mlu_plugin, monitoring, olm
from .context import Choices, Run, Target
from .labels import attracts_operator
from .node_plan import NodePlan
from .window import plan_window

# Removing this release would delete every job of its kinds.
KEPT_RELEASE = "mindcluster-crds"


def plan_node(target: Target, run: Run) -> NodePlan:
    result, seen, node = NodePlan(), target.seen, target.node
    driver, owned = seen.facts["driver"], seen.facts["owned"]
    by_operator = bool(node and node.record("origin"))
    if seen.driver.state != "bare" and (driver["history"].get("ours") or by_operator):
        result.add("remove_driver", f"remove driver {seen.driver.installed}", timeout=seen.settings.install_timeout)
    elif seen.driver.state != "bare":
        result.notes.append(f"driver {seen.driver.installed} stays, as we did not install it")
    mode = owned.get("mlu_mode", {})
    if any(mode.values()) and driver["loaded"]:
        cambricon.add_mode_step(result, seen.settings, "take the cards out of their mode", smlu=False, profiles=[])
    if "engine" in owned:
        result.add(
            "unconfigure", f"take the handler ascend out of {owned['engine']['kind']}", engine=owned["engine"]["kind"]
        )
    if result.steps or driver["reboot_requested"]:
        result.add("reboot", "reboot if the removal asks for it")
    plan_window(target, run, result)
    stored = owned or driver["history"] or seen.facts["packages"]["cached"] or seen.facts["proof"]
    if stored or result.steps or APT_KERNEL_PIN in seen.facts["paths"]:
        result.add(
            "remove_rest",
            f"remove {listing([*sorted(owned.keys() - {'engine', 'mlu_mode'}), 'staged packages'])}",
            paths=[APT_KERNEL_PIN],
        )
    if result.steps or (node and any(key.startswith(PREFIX) for key in node.annotations)):
        result.add("forget", "take our labels off the Node" if node else "confirm the removal")
    return result


def plan_cluster(choices: Choices, cluster: Cluster, leaving: set[str]) -> Plan:
    """The cluster's side goes with the last node that uses it."""
    result = Plan()
    served = (name for name, node in cluster.nodes.items() if PREFIX + "chip" in node.labels or attracts_operator(node))
    staying = [name for name in served if name not in leaving]
    if staying:
        result.notes.append(f"the cluster's components stay, for {listing(staying)}")
        return result
    result.merge(mlu_plugin.plan_removal(cluster, set(), []))
    subscribed = is_ours(cluster.subscription)
    csv = [("ClusterServiceVersion", olm.csv(choices, cluster))] * subscribed
    owned = [
        ("NPUOperatorCtl", cluster.control),
        ("NPUClusterPolicy", cluster.policy),
        ("NodeFeatureRule", cluster.feature_rule),
        ("RuntimeClass", cluster.runtime_class),
        *(("Secret", item) for item in cluster.copied_secrets),
    ]
    # The Subscription shows that the CSV is ours, so it outlasts the first try; OLM may bring the CSV back till then.
    doomed = [
        *((kind, item) for kind, item in owned if is_ours(item)),
        *csv,
        *[("Subscription", cluster.subscription)] * subscribed,
        *csv,
        *(("OperatorGroup", item) for item in cluster.operator_groups if is_ours(item)),
    ]
    _remove(result, "remove_objects", cluster, doomed)
    if objects := monitoring.references(cluster):
        result.add("remove_monitoring", "remove our monitoring objects", definitions=objects, state="absent")
    if is_ours(cluster.whitelist):
        result.add("remove_whitelist", "remove the ImageWhiteList ascend-driver")
    plugins = [("ModuleInfo", module) for module in cluster.platform.get("installed", []) if is_ours(module)]
    _remove(result, "remove_plugins", cluster, plugins)
    releases: list[Json] = [
        vars(item) | {"values": {}} for name, item in cluster.releases.items() if item.ours and name != KEPT_RELEASE
    ]
    if any(item["status"] == UNREADABLE for item in releases):
        result.block("rights", "we may not read Helm's Secrets", "that right", "bind the ClusterRole npuops-charts")
    if releases:
        releases.sort(key=lambda item: item["name"] == "node-feature-discovery")
        result.add(
            "remove_releases",
            f"remove the Helm release {listing(item['name'] for item in releases)}",
            releases=releases,
        )
    if KEPT_RELEASE not in cluster.releases:
        _remove(result, "remove_record", cluster, [("ConfigMap", cluster.record)])
    labelled = sorted(name for name, node in cluster.nodes.items() if node.record("labels") and name not in leaving)
    if labelled:
        result.add("unlabel", f"take our labels off {listing(labelled)}", nodes=labelled)
    return result


def _remove(result: Plan, step: str, cluster: Cluster, items: list[tuple[str, Json]]) -> None:
    built_in = {"RuntimeClass": "node.k8s.io/v1", "ModuleInfo": "cluster.alauda.io/v1alpha1"}
    definitions: list[Json] = [
        {
            "apiVersion": cluster.apis.get(kind) or built_in.get(kind, "v1"),
            "kind": kind,
            "metadata": {key: value for key, value in item["metadata"].items() if key in ("name", "namespace")},
        }
        for kind, item in items
        if item
    ]
    if definitions:
        names = dict.fromkeys(f"{item['kind']} {item['metadata']['name']}" for item in definitions)
        result.add(step, f"remove {listing(names, 20)}", definitions=definitions, state="absent")
