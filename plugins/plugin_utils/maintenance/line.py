"""The hosts of this run that wait for a slot within the budget, so that a free one goes by the plan's order."""

from __future__ import annotations

from itertools import takewhile

from ..run_store import RunStore
from .budget import Claim


class Line:
    def __init__(self, store: RunStore, host: str, order: list[str]) -> None:
        self._store, self._host, self._order = store, host, order
        self.joined = False

    def join(self, claim: Claim, release: tuple[str, str]) -> None:
        self.joined = True
        if claim.in_budget:
            with self._store.locked("line"):
                self._store.put("line", self._store.get("line", {}) | {self._host: (claim, release)})

    def leave(self) -> None:
        with self._store.locked("line"):
            waiting = self._store.get("line", {})
            if waiting.pop(self._host, None):
                self._store.put("line", waiting)

    def ahead(self) -> list[tuple[Claim, tuple[str, str]]]:
        waiting = self._store.get("line", {})
        return [waiting[host] for host in takewhile(lambda host: host != self._host, self._order) if host in waiting]
