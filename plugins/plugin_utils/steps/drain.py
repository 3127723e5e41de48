"""Whether a node needs a maintenance slot, and what its drain will meet."""

from dataclasses import dataclass, replace

from ..core.findings import listing
from ..core.steps import Phase, Plan, Step, Tag, Undo, harmless
from ..host.node_plan import Target
from ..kube.nodes import Node
from .occupants import survey

DRAIN_RIGHTS = (
    "patch nodes",
    "list pods",
    "create pods/eviction",
    "list poddisruptionbudgets.policy",
    *(f"{verb} leases.coordination.k8s.io kube-system" for verb in ("create", "get", "patch", "delete")),
    "create events default",
)


@dataclass(frozen=True)
class TakeSlot(Step):
    """The state machine in apply/maintenance.py carries it out, around the steps that follow."""

    name = "maintenance"
    traits = replace(harmless(Phase.DRAIN, Tag.REBOOT, DRAIN_RIGHTS), undo=Undo.REPEAT)

    resuming: bool


def plan_drain(target: Target, result: Plan) -> None:
    node, changes = target.node, any(step.traits.phase is Phase.CHANGE for step in result.steps)
    resuming = bool(
        node and (node.claim or node.lost_its_claim) and (changes or target.run.tags & {Tag.REBOOT, Tag.REMOVAL})
    )
    if not (resuming or changes):
        return
    if not node and target.seen.facts.kubelet:
        fix = "set npu_operator_delivery to the way that this cluster gets its components"
        found = "a kubelet runs here, and npu_operator_delivery is none"
        result.block("kubelet", found, "a cluster to drain it through", fix)
    summary = (
        f"cordon and drain{_foresee(target, node, result)}" if node and changes else "wait until nothing holds a card"
    )
    result.add(TakeSlot("resume the interrupted maintenance" if resuming else summary, resuming))
    if node and node.cordoned and not node.cordoned_by_us:
        result.notes.append("somebody else cordoned this node, so it stays cordoned")


def _foresee(target: Target, node: Node, result: Plan) -> str:
    cluster, seen = target.cluster, target.seen
    occupants = survey(
        seen, cluster.pods.get(node.name, []), seen.facts.driver.holders, cluster.budgets, cluster.workloads
    )
    waits = f"so the node waits up to {seen.settings.drain_timeout} s"
    result.notes += [
        f"pod {name} {reason}, {waits} for it to finish" for name, reason in occupants.unsafe_to_evict.items()
    ]
    for pod in occupants.to_evict:
        covering = [budget for budget in cluster.budgets if budget.covers(pod)]
        # No blocker, as an operator may lift its budget once it sees the cordon.
        if len(covering) > 1:
            result.notes.append(f"no eviction of pod {pod} is allowed while {listing(covering)} all cover it, {waits}")
        elif covering and covering[0].allows_nothing:
            result.notes.append(
                f"PodDisruptionBudget {covering[0]} does not let pod {pod} go now, {waits} for it to change"
            )
    return f", evicting {listing(occupants.to_evict, 20)}" if occupants.to_evict else ""
