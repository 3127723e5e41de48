"""Where claims are kept: on the Nodes, or in the run's store where there is no cluster."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import asdict
from typing import Protocol

from ..cluster.client import Kube, KubeError
from ..cluster.read import read_node, read_nodes
from ..cluster.state import Node, record_annotation
from ..model import OURS, PREFIX
from ..plan import rollout
from ..run_store import RunStore
from ..waiting import Waiter
from . import leases
from .budget import Claim
from .leases import Lease

LABEL = PREFIX + "maintenance"
# Many hosts wait at once, and share one reading of the Nodes for this long.
SNAPSHOT_SECONDS = 1
STALE: tuple[float, list[Claim]] = (float("-inf"), [])


class Ledger(Protocol):
    def exclusive(self) -> AbstractContextManager[object]: ...
    def own(self, node: str) -> Claim | None: ...
    def claims(self, fresh: bool) -> list[Claim]: ...
    def put(self, claim: Claim) -> None: ...
    def drop(self, claim: Claim) -> None: ...


def claim_on(node: Node) -> Claim | None:
    record = node.record("maintenance")
    return Claim(node.name, **record) if record else None


class NodeLedger:
    def __init__(self, kube: Kube, store: RunStore, waiter: Waiter, count_down_nodes: bool) -> None:
        self._kube, self._store, self._waiter, self._count_down_nodes = kube, store, waiter, count_down_nodes

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Counting and claiming are one step, also between two runs."""
        lease = Lease(self._kube, "npuops-maintenance")
        with self._store.locked("claims"):
            self._waiter.until("the budget's Lease", lease.take, 5 * leases.SECONDS)
            try:
                yield
            finally:
                lease.give_back()

    def own(self, node: str) -> Claim | None:
        return claim_on(read_node(self._kube, node))

    def claims(self, fresh: bool) -> list[Claim]:
        with self._store.locked("snapshot"):
            read_at, claims = self._store.get("snapshot", STALE)
            if fresh or time.monotonic() - read_at > SNAPSHOT_SECONDS:
                claims = self._read_claims()
                self._store.put("snapshot", (time.monotonic(), claims))
        return list(claims)

    def _read_claims(self) -> list[Claim]:
        """An administrator who uncordons or skips a node has taken it back, and so frees its slot."""
        nodes = read_nodes(self._kube, **({} if self._count_down_nodes else {"labelSelector": LABEL})).values()
        claims = [claim for node in nodes if node.cordoned and not node.skipped and (claim := claim_on(node))]
        down = rollout.down(nodes) if self._count_down_nodes else []
        return claims + [Claim(name, "", failure="down or cordoned") for name in down]

    def put(self, claim: Claim) -> None:
        """One request claims and cordons, so no crash can leave a cordon that nobody owns."""
        record = {key: value for key, value in asdict(claim).items() if key != "node"}
        phase = "failed" if claim.failure else "working" if claim.touched else "draining"
        before = read_node(self._kube, claim.node).labels.get(LABEL)
        metadata = {"labels": {LABEL: phase}, "annotations": record_annotation("maintenance", record)}
        self._kube.patch(f"/api/v1/nodes/{claim.node}", {"metadata": metadata, "spec": {"unschedulable": True}})
        if phase != before:
            announce(
                self._kube,
                claim.node,
                f"Maintenance{phase.title()}",
                claim.failure or f"NPU maintenance: {phase}",
                bool(claim.failure),
            )

    def drop(self, claim: Claim) -> None:
        metadata = {"labels": {LABEL: None}, "annotations": record_annotation("maintenance", None)}
        spec = {"unschedulable": None} if claim.cordoned else {}
        self._kube.patch(f"/api/v1/nodes/{claim.node}", {"metadata": metadata, "spec": spec})
        self._store.put("snapshot", STALE)
        announce(
            self._kube, claim.node, "MaintenanceDone", "NPU maintenance: over" + ", and uncordoned" * claim.cordoned
        )




class RunLedger:
    def __init__(self, store: RunStore) -> None:
        self._store = store

    def exclusive(self) -> AbstractContextManager[None]:
        return self._store.locked("claims")

    def own(self, node: str) -> Claim | None:
        return next((claim for claim in self.claims() if claim.node == node), None)

    def claims(self, fresh: bool = True) -> list[Claim]:
        return list(self._store.get("claims", {}).values())

    def put(self, claim: Claim) -> None:
        with self._store.locked("claim list"):
            self._store.put("claims", {**self._store.get("claims", {}), claim.node: claim})

    def drop(self, claim: Claim) -> None:
        with self._store.locked("claim list"):
            self._store.put("claims", {item.node: item for item in self.claims() if item.node != claim.node})
