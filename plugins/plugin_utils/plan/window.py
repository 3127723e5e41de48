"""Plans a node's maintenance window: whether it needs one, and what its drain will meet."""

from __future__ import annotations

from ..cluster import pods
from ..maintenance import drain
from ..model import Plan, listing
from .context import Run, Target

# The steps that need the node cordoned and drained.
DISRUPTIVE = {"driver", "operator_driver", "runtime", "mlu_mode", "reboot", "unconfigure", "remove_driver"}


def plan_window(target: Target, run: Run, result: Plan) -> None:
    resuming = bool(target.node and target.node.record("maintenance") and run.parts & {"reboot", "removal"})
    if not resuming and not result.steps.keys() & DISRUPTIVE:
        return
    if not target.node and target.seen.facts["kubelet"]:
        fix = "set npu_operator_delivery to the way that this cluster gets its components"
        result.block(
            "kubelet", "a kubelet runs here, and npu_operator_delivery is none", "a cluster to drain it through", fix
        )
    summary = f"cordon and drain{_foresee(target, result)}" if target.node else "wait until nothing holds a card"
    later = {name: result.steps.pop(name) for name in list(result.steps) if name in DISRUPTIVE}
    result.add("maintenance", "resume the interrupted maintenance" if resuming else summary, resuming=resuming)
    result.steps |= later
    if target.node and target.node.cordoned and not resuming:
        result.notes.append("somebody else cordoned this node, so it stays cordoned")


def _foresee(target: Target, result: Plan) -> str:
    cluster, seen = target.cluster, target.seen
    running = cluster.pods.get(target.node.name, []) if target.node else []
    occupants = drain.survey(
        running, cluster.budgets, cluster.workloads, seen.facts["driver"]["holders"], seen.settings.evict_selector
    )
    result.notes += [
        f"pod {name} {reason}, so the node waits up to {seen.settings.drain_timeout} s for it to finish"
        for name, reason in occupants.precious.items()
    ]
    for pod in occupants.evictable:
        covering = drain.covering(pod, cluster.budgets)
        # The API server refuses every eviction of a pod that has two.
        for budget in (budget for budget in covering if drain.never_allows(budget) or len(covering) > 1):
            found = f"PodDisruptionBudget {pods.name_of(budget)} can never let pod {pods.name_of(pod)} go"
            result.block(
                "disruption-budget",
                found,
                "one budget for it, with room for one eviction",
                "add a replica, or relax it",
            )
    return f", evicting {listing(map(pods.name_of, occupants.evictable), 20)}" if occupants.evictable else ""
