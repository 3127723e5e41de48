"""Plans what concerns a rollout as a whole: its budget, its canaries and its order."""

from collections.abc import Sequence

from ..core.findings import listing
from ..host import proof
from ..host.fleet import Fleet, FleetPlan
from ..host.node_plan import NodePlan
from ..host.observation import Observation
from ..host.vendor import Vendor
from ..host.work import NodeStep
from ..kube.nodes import CHIP_LABEL, SKIP_LABEL, Node
from ..kube.records import Claim
from ..steps.drain import TakeSlot
from .budget import budget_of


def has_card(node: Node, vendors: Sequence[Vendor]) -> bool:
    prefixes = tuple(vendor.resource_prefix for vendor in vendors)
    offers = (node.count(key) for key in node.allocatable if key.startswith(prefixes))
    return CHIP_LABEL in node.labels or any(vendor.attracts_pods(node) for vendor in vendors) or any(offers)


def holds_slot(node: Node) -> bool:
    """Lifting the cordon frees the slot only if nothing on the node has been changed."""
    if Claim.NAME in node.damaged:
        return node.cordoned or node.tainted_by_us
    return bool(node.claim and (node.cordoned or node.claim.touched or node.claim.withdrawn is not None))


def is_down(node: Node, vendors: Sequence[Vendor]) -> bool:
    """It has cards, and is out of service for a reason other than a rollout at work."""
    if not (node.cordoned or node.tainted_by_us or not node.ready) or node.skipped or holds_slot(node):
        return False
    return has_card(node, vendors) and not any(vendor.in_own_rollout(node) for vendor in vendors)


def plan_rollout(fleet: Fleet, result: FleetPlan, vendors: Sequence[Vendor]) -> None:
    # A percentage is of the cluster's nodes with cards, so that every slice of a job comes to the same budget.
    with_cards = {node.name for node in fleet.cluster.nodes.values() if has_card(node, vendors)}
    with_cards |= {result.node_names.get(host.host, host.host) for host in fleet.hosts}
    result.budget = budget_of(fleet.settings.max_unavailable, len(with_cards))
    if fleet.run.upgrading:
        _check_room(fleet, result, vendors)
    proven = (host for host in fleet.hosts if proof.holds(host, fleet.node_of(host)))
    result.proven = fleet.run.proven | {(host.cards.chip, host.driver.running) for host in proven}
    for host in fleet.hosts:
        plan = result.nodes[host.host]
        release = (host.cards.chip, plan.version)
        # The controller goes last anyway.
        if plan.installs and release not in result.proven and not (host.is_controller or _is_up_to_an_operator(plan)):
            result.canaries.setdefault(release, host.host)


def _is_up_to_an_operator(plan: NodePlan) -> bool:
    return any(step.may_go_early for step in plan.steps if isinstance(step, NodeStep))


def _check_room(fleet: Fleet, result: FleetPlan, vendors: Sequence[Vendor]) -> None:
    planned = set(result.node_names.values())
    out = [
        name
        for name, node in fleet.cluster.nodes.items()
        if is_down(node, vendors) or (holds_slot(node) and not (node.ready or node.skipped or name in planned))
    ]
    if len(out) < result.budget:
        return
    fix = f"bring them back, label them {SKIP_LABEL}=true, or raise npu_max_unavailable"
    for host, plan in result.nodes.items():
        slot = plan.find(TakeSlot)
        if plan.needs_slot and slot and not slot.resuming and result.node_names.get(host) not in out:
            plan.block(
                "budget-used",
                f"{listing(out)} already down or cordoned",
                f"fewer than the budget of {result.budget}",
                fix,
            )


def plan_order(fleet: Fleet, result: FleetPlan) -> None:
    """Those whose last install took longest go early, so that none is left to finish alone while other slots idle."""
    canaries = list(result.canaries.values())

    def place(host: Observation) -> tuple[bool, bool, int]:
        history = host.facts.driver.history
        seconds = history.seconds if history and result.nodes[host.host].installs else 0
        return host.host not in canaries, host.is_controller, -seconds

    result.order = [host.host for host in sorted(fleet.hosts, key=place) if result.nodes[host.host].needs_slot]
    if theirs := [host for host in result.order if _is_up_to_an_operator(result.nodes[host])]:
        result.cluster.notes.append(
            f"the operator decides when {listing(theirs, 20)} gets its driver, so our order and our budget hold only "
            "for the reboot"
        )
    if ours := [host for host in result.order if host not in theirs]:
        rest = [host for host in ours if host not in canaries]
        stages = ", then ".join(filter(None, [f"canaries {listing(canaries)}" if canaries else "", listing(rest, 20)]))
        limit = f"at most {result.budget} out of service at a time, and new idle nodes in parallel"
        result.cluster.notes.append(f"order: {stages}; {limit}")
