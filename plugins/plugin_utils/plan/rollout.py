"""Plans what concerns a rollout as a whole: its order, its budget, and the upgrade of the cluster's side."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from .. import releases, versions
from ..cluster import pods
from ..cluster.state import Cluster, Node, is_ours
from ..model import Plan, listing
from ..observation import Observation
from . import form, labels, olm
from .context import Choices
from .node_plan import NodePlan, check_consent

UPGRADE_STATE = "npu.openfuyao.com/driver-upgrade-state"
APPROVAL = "npu.openfuyao.com/approve-reboot"


def down(nodes: Iterable[Node]) -> list[str]:
    """The Nodes with cards that are out of service for a reason other than a rollout at work."""
    return [
        node.name
        for node in nodes
        if labels.has_card(node)
        and (node.cordoned or not node.ready)
        and not (node.skipped or node.labels.get(UPGRADE_STATE) or (node.cordoned and node.record("maintenance")))
    ]


def check_room(budget: int, cluster: Cluster, plans: dict[str, NodePlan], names: dict[str, str]) -> None:
    planned = set(names.values())
    stranded = [
        name
        for name, node in cluster.nodes.items()
        if node.cordoned and not node.ready and node.record("maintenance") and not node.skipped and name not in planned
    ]
    out = down(cluster.nodes.values()) + stranded
    if len(out) < budget:
        return
    fix = "bring them back, label them npuops.provision/skip=true, or raise npu_max_unavailable"
    for host, plan in plans.items():
        window = plan.arguments().get("maintenance")
        if window and not window["resuming"] and names.get(host) not in out:
            plan.block(
                "budget-used", f"{listing(out)} already down or cordoned", f"fewer than the budget of {budget}", fix
            )


def canaries(
    hosts: list[Observation], plans: dict[str, NodePlan], proven: frozenset[tuple[str, str]]
) -> dict[tuple[str, str], str]:
    """The first host for each chip and release that no node has verified yet. The controller goes last anyway."""
    chosen: dict[tuple[str, str], str] = {}
    for host in hosts:
        plan = plans[host.host]
        steps, release = plan.arguments(), (host.cards.chip, plan.version)
        # An operator's upgrade takes the nodes in an order of its own.
        installs = "driver" in steps or ("operator_driver" in steps and not steps["operator_driver"]["replacing"])
        if installs and release not in proven and not host.is_controller:
            chosen.setdefault(release, host.host)
    return chosen


def order(hosts: list[Observation], plans: dict[str, NodePlan], leaders: Collection[str]) -> list[str]:
    """Those whose last install took longest go early, so that none is left to finish alone while other slots idle."""

    def place(host: Observation) -> tuple[bool, bool, int]:
        seconds = host.facts["driver"]["history"].get("seconds", 0) * ("driver" in plans[host.host].steps)
        return host.host not in leaders, host.is_controller, -seconds

    return [host.host for host in sorted(hosts, key=place) if "maintenance" in plans[host.host].arguments()]


def describe(hosts: list[str], leaders: Collection[str], budget: int) -> list[str]:
    rest = [host for host in hosts if host not in leaders]
    stages = [f"canaries {listing(leaders)}"] * bool(leaders) + [listing(rest, 20)] * bool(rest)
    return (
        [f"order: {', then '.join(stages)}; at most {budget} in service at a time, and new idle nodes in parallel"]
        if stages
        else []
    )


def check_operator_driver(
    choices: Choices, cluster: Cluster, plans: dict[str, NodePlan], names: dict[str, str], result: Plan
) -> None:
    """An operator changes every node's driver pod at once, whatever the limit and whatever runs there."""
    old = form.driver_version(cluster.policy)
    if not choices.switches["driver"] or not old or versions.same(old, choices.driver_version):
        return
    take_over = (
        "set npu_driver_owner=host, and this playbook switches the operator's driver off and upgrades node by node"
    )
    if not choices.prebuilt_driver:
        found = "this operator replaces the driver on every node without a drain or an approval"
        result.block("operator-upgrade", found, "one that waits for each node to be drained", take_over)
        return
    ready = {names[host] for host, plan in plans.items() if host in names and not plan.problems and not plan.skipped}
    served = [node for node in cluster.nodes.values() if labels.attracts_operator(node)]
    busy = [pods.name_of(pod) for node in served for pod in cluster.pods.get(node.name, []) if pods.cards_of(pod)]
    obstacles = [
        (
            [node.name for node in served if node.name not in ready],
            "is left out, skipped or blocked",
            "include and fix it",
        ),
        (busy, "holds a card, and Alauda asks for every NPU workload to be stopped first", "stop it"),
        (
            [node.name for node in served if APPROVAL in node.annotations],
            "has its reboot approved in advance",
            f"remove {APPROVAL}",
        ),
        (["the form"] * (not is_ours(cluster.control)), "is not ours", "change the version there yourself"),
    ]
    for names_found, trouble, fix in obstacles:
        if names_found:
            result.block(
                "operator-upgrade",
                f"{listing(names_found)} {trouble}",
                "a fleet that the operator may change as a whole",
                fix,
            )
    check_consent(result, [f"the operator cannot give a single node driver {old} back"], choices.settings)


def check_olm(choices: Choices, cluster: Cluster, result: Plan) -> None:
    old, new = olm.subscribed_version(cluster), choices.operator_version
    if not old or old == new:
        return
    if versions.sort_key(new) < versions.sort_key(old) or olm.has_prebuilt_driver(old) != olm.has_prebuilt_driver(new):
        found = f"OLM cannot go back, nor can the operator change how its driver ships, as from {old} to {new}"
        result.block(
            "operator-upgrade", found, "a later version of the same generation", "run uninstall.yml, then site.yml"
        )
    else:
        check_consent(result, [f"OLM cannot take the operator back from {new} to {old}"], choices.settings)


def nodes_go_first(
    choices: Choices, cluster: Cluster, hosts: list[Observation], plans: dict[str, NodePlan], result: Plan
) -> bool:
    """Whether MindCluster changes after the drivers, so that each release only ever meets drivers that it accepts."""
    old = cluster.releases["mindcluster"].chart_version if "mindcluster" in cluster.releases else ""
    new = choices.mindcluster_version
    if not old or not new or versions.same(old, new):
        return False
    cluster_first = {releases.mindcluster_accepts(new, host.driver.running) for host in hosts if host.driver.running}
    nodes_first = {releases.mindcluster_accepts(old, plans[host.host].version) for host in hosts}
    if False in cluster_first and False in nodes_first:
        found = f"MindCluster {new} refuses the running drivers, and {old} the wanted ones"
        result.block("upgrade-order", found, "a step that both accept", "go through a driver that both accept first")
    return False in cluster_first or (cluster_first != {True} and nodes_first == {True})
