"""What the tasks of one run hand to each other.

Ansible forks for every task, and walking hostvars costs time for every host, so tasks share files in the run's
private temporary folder. Nothing here outlives the run or is needed to resume one.
"""

from __future__ import annotations

import fcntl
import hashlib
import os
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .model import Json, Plan, Problem
from .plan.context import Choices, Run
from .plan.node_plan import NodePlan

# The steps that disturb no work, and so need no slot.
PREPARATIONS = {"packages", "os_packages", "accounts", "paths", "apt_kernel_hold", "rpm_kernel_hold", "mindio"}


@dataclass
class NodeRun:
    """One host's plan, and how far it has come."""

    host: str
    plan: NodePlan
    node: str = ""
    vendor: str = ""
    problems: list[Problem] = field(default_factory=list)
    pending: bool = False
    # Disruptive work has begun in this run.
    touched: bool = False
    rebooted: bool = False
    # Why an upgrade is being, or was, rolled back.
    undone_for: list[Problem] = field(default_factory=list)
    undone_version: str = ""
    # Our annotations on the Node when the plan was made.
    records: dict[str, str] = field(default_factory=dict)
    # Empty until the end; then `ready`, `removed`, or `busy` if no card was free for a pod.
    verdict: str = ""
    allocatable: int | None = None

    @property
    def has_card(self) -> bool:
        return bool(self.vendor)

    @property
    def all_problems(self) -> list[Problem]:
        return self.plan.problems + self.undone_for + self.problems

    def view(self) -> Json:
        """What the roles and a user's own tasks see."""
        steps = {} if self.problems or self.verdict else self.plan.arguments()
        return {
            "node": self.node,
            "has_card": self.has_card,
            "version": self.plan.version,
            "steps": steps,
            "procedure": "operator" if "operator_driver" in steps else self.vendor,
            # An install creates its own account.
            "preparations": sorted(steps.keys() & PREPARATIONS - ({"accounts"} if "driver" in steps else set())),
            "problems": [vars(problem) for problem in self.all_problems],
            "notes": self.plan.notes,
        }


@dataclass
class FleetRun:
    run: Run
    hosts: list[str]
    choices: Choices | None = None
    plan: Plan = field(default_factory=Plan)
    problems: list[Problem] = field(default_factory=list)
    afterwards: Plan = field(default_factory=Plan)
    card_count: int = 0
    budget: int = 1
    canaries: dict[tuple[str, str], str] = field(default_factory=dict)
    order: list[str] = field(default_factory=list)
    driver_tags: set[str] = field(default_factory=set)


class RunStore:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, exist_ok=True)
        self.folder = folder

    def _path(self, key: str) -> Path:
        return self.folder / hashlib.sha256(key.encode()).hexdigest()

    def get(self, key: str, default: Any = None) -> Any:
        path = self._path(key)
        return pickle.loads(path.read_bytes()) if path.exists() else default

    def put(self, key: str, value: object) -> None:
        partial = self._path(f"{key} {os.getpid()}")
        partial.write_bytes(pickle.dumps(value))
        partial.replace(self._path(key))

    @contextmanager
    def locked(self, name: str) -> Iterator[None]:
        with self._path(f"lock {name}").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield
