"""Where claims are kept: on the Nodes, or in the run's store where there is no cluster."""

from __future__ import annotations

import time
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import asdict
from typing import Protocol

from ..cluster.client import Kube, KubeError
from ..cluster.state import Node, record_annotation
from ..model import OURS, PREFIX, Json
from ..run_store import RunStore
from .budget import Claim

LABEL = PREFIX + "maintenance"
LEASES = "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases"
LEASE_NAME = "npuops-maintenance"
# The Lease guards two or three requests. One that lasts this long was left by a run that died.
LEASE_SECONDS = 20


class Ledger(Protocol):
    def exclusive(self) -> AbstractContextManager[None]: ...
    def claims(self) -> list[Claim]: ...
    def put(self, claim: Claim) -> None: ...
    def drop(self, claim: Claim) -> None: ...


def claim_on(node: Node) -> Claim | None:
    record = node.record("maintenance")
    return Claim(node.name, **record) if record else None


class NodeLedger:
    def __init__(self, kube: Kube, store: RunStore) -> None:
        self._kube, self._store = kube, store

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Counting and claiming are one step, also between two runs."""
        with self._store.locked("claims"):
            lease = self._take_lease()
            try:
                yield
            finally:
                self._remove(lease)

    def _take_lease(self) -> Json:
        spec = {"holderIdentity": uuid.uuid4().hex, "leaseDurationSeconds": LEASE_SECONDS}
        first_seen: dict[str, float] = {}
        deadline = time.monotonic() + 5 * LEASE_SECONDS
        while True:
            try:
                return self._kube.create(LEASES, {"metadata": {"name": LEASE_NAME, "labels": OURS}, "spec": spec})
            except KubeError as error:
                if error.status != 409 or time.monotonic() > deadline:
                    raise
            # Aged by our own clock, as two controllers' clocks need not agree.
            held = self._kube.get(f"{LEASES}/{LEASE_NAME}")
            if (
                held
                and time.monotonic() - first_seen.setdefault(held["metadata"]["uid"], time.monotonic()) > LEASE_SECONDS
            ):
                self._remove(held)
            time.sleep(0.2)

    def _remove(self, lease: Json) -> None:
        try:
            self._kube.delete(f"{LEASES}/{LEASE_NAME}", {"preconditions": {"uid": lease["metadata"]["uid"]}})
        except KubeError as error:
            if error.status != 409:
                raise

    def claims(self) -> list[Claim]:
        """An administrator who uncordons a node has taken it back, and so frees its slot."""
        nodes = map(Node.of, self._kube.items("/api/v1/nodes", labelSelector=LABEL))
        return [claim for node in nodes if node.cordoned and (claim := claim_on(node))]

    def put(self, claim: Claim) -> None:
        """One request claims and cordons, so no crash can leave a cordon that nobody owns."""
        record = {key: value for key, value in asdict(claim).items() if key != "node"}
        phase = "failed" if claim.failure else "working" if claim.touched else "draining"
        metadata = {"labels": {LABEL: phase}, "annotations": record_annotation("maintenance", record)}
        self._kube.patch(f"/api/v1/nodes/{claim.node}", {"metadata": metadata, "spec": {"unschedulable": True}})

    def drop(self, claim: Claim) -> None:
        metadata = {"labels": {LABEL: None}, "annotations": record_annotation("maintenance", None)}
        spec = {"unschedulable": None} if claim.cordoned else {}
        self._kube.patch(f"/api/v1/nodes/{claim.node}", {"metadata": metadata, "spec": spec})


class RunLedger:
    def __init__(self, store: RunStore) -> None:
        self._store = store

    def exclusive(self) -> AbstractContextManager[None]:
        return self._store.locked("claims")

    def claims(self) -> list[Claim]:
        return list(self._store.get("claims", {}).values())

    def put(self, claim: Claim) -> None:
        with self._store.locked("claim list"):
            self._store.put("claims", {**self._store.get("claims", {}), claim.node: claim})

    def drop(self, claim: Claim) -> None:
        with self._store.locked("claim list"):
            self._store.put("claims", {item.node: item for item in self.claims() if item.node != claim.node})
