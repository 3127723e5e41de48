"""The vocabulary that observing, planning and applying share."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass, field
from typing import Any

from .errors import ProvisionError

Json = dict[str, Any]

PREFIX = "npuops.provision/"
OURS = {"app.kubernetes.io/managed-by": "npuops.provision"}
# Format of what we store on Nodes and in the cluster.
FORMAT = 1


@dataclass(frozen=True)
class Problem:
    code: str
    found: str
    needed: str
    fix: str

    def __str__(self) -> str:
        return f"[{self.code}] Found: {self.found}. Needed: {self.needed}. Fix: {self.fix}."


class Failure(ProvisionError):
    def __init__(self, *problems: Problem) -> None:
        super().__init__("\n".join(map(str, problems)))
        self.problems = list(problems)


class Pending(Failure):
    """Nothing is wrong, but the work cannot go on now without losing something."""


@dataclass(frozen=True)
class Step:
    summary: str
    arguments: Json


@dataclass
class Plan:
    steps: dict[str, Step] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def add(self, step: str, summary: str, /, **arguments: Any) -> None:
        self.steps[step] = Step(summary, arguments)

    def block(self, code: str, found: str, needed: str, fix: str) -> None:
        self.problems.append(Problem(code, found, needed, fix))

    def merge(self, other: Plan) -> None:
        self.steps.update(other.steps)
        self.problems += [problem for problem in other.problems if problem not in self.problems]
        self.notes += [note for note in other.notes if note not in self.notes]

    def arguments(self) -> dict[str, Json]:
        """What the roles see. A plan with a problem has nothing to do."""
        return {} if self.problems else {name: step.arguments for name, step in self.steps.items()}


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def listing(names: Any, most: int = 8) -> str:
    items = list(map(str, names))
    more = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more
