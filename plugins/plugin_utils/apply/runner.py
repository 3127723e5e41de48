"""The one runner of a node's steps."""

from ..core.steps import Phase, Plan
from ..host.link import NeverStarted
from ..host.work import NodeStep, Work


def node_steps(plan: Plan, phase: Phase) -> list[NodeStep]:
    return [step for step in plan.during(phase) if isinstance(step, NodeStep)]


def carry_out(work: Work, phase: Phase) -> bool:
    """In the plan's order. False if no step was needed."""
    needed = False
    for step in node_steps(work.progress.plan, phase):
        if step.is_needed(work):
            try:
                _confirm_and_apply(work, step)
            except NeverStarted:
                _confirm_and_apply(work, step)
            needed = True
    return needed


def _confirm_and_apply(work: Work, step: NodeStep) -> None:
    if step.traits.phase is Phase.CHANGE:
        if not work.slot:
            raise AssertionError(f"the step {step.name} needs a slot")
        work.slot.confirm(step)
    work.waiter.say(step.summary)
    step.apply(work)
