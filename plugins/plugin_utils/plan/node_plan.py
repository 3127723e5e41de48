"""One node's whole plan."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..model import Plan, Step
from ..settings import FleetSettings
from .labels import Marks


@dataclass
class NodePlan(Plan):
    version: str = ""
    marks: Marks = field(default_factory=Marks)
    # What draws the vendors' pods, and so waits until the node is ready for them.
    gate: Marks = field(default_factory=Marks)
    # The steps of a rollback.
    undo: dict[str, Step] = field(default_factory=dict)
    skipped: bool = False
    # Work outside this run's scope remains, so no pod can prove the node.
    unfinished: bool = False

    @property
    def flashes(self) -> bool:
        return "operator_driver" in self.steps or "firmware" in self.arguments().get("driver", {}).get("parts", [])


def check_consent(plan: Plan, irreversible: list[str], settings: FleetSettings) -> None:
    for reason in irreversible:
        if settings.accept_irreversible:
            plan.notes.append(f"cannot be undone: {reason}")
        else:
            plan.block(
                "irreversible",
                f"a step cannot be undone, as {reason}",
                "your consent",
                "set npu_accept_irreversible=true",
            )
