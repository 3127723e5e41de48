"""Plans what is particular to an Ascend host: the runtime, MindIO, and the labels that its components select on."""

from __future__ import annotations

from . import runtime
from .context import Part, Target
from .labels import plan as marks

__all__ = ["marks", "parts"]


def parts(target: Target) -> dict[str, Part]:
    return {"mindio": runtime.plan_mindio(target), "runtime": runtime.plan(target)}
