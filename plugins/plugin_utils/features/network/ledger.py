"""Where the given addresses are remembered, for the hosts that a run does not see."""

import json
from pathlib import Path
from typing import TypedDict

from ...core import local_files, typed
from ...core.errors import ProvisionError
from ...core.names import FORMAT, OURS, is_ours
from ...kube.client import Kube

MAPS, NAME = "/api/v1/namespaces/kube-system/configmaps", "npuops-roce"


class Entry(TypedDict):
    machine: str
    # By device id.
    addresses: dict[str, str]


# By host.
type Entries = dict[str, Entry]


class Ledger:
    """A ConfigMap or, with no cluster, a file on the controller."""

    def __init__(self, kube: Kube | None, path: str) -> None:
        self._kube, self._path = kube, Path(path)
        self._map = kube.get(f"{MAPS}/{NAME}") if kube else {}
        where = f"ConfigMap kube-system/{NAME}" if kube else path
        if self._map and not is_ours(self._map["metadata"].get("labels", {})):
            raise ProvisionError(f"{where} is somebody else's. Rename it.")
        try:
            stored = self._path.read_bytes() if not kube and self._path.exists() else None
            record = json.loads(stored or self._map.get("data", {}).get("ledger.json", "{}"))
            newer = record.get("format", FORMAT) != FORMAT
            self.hosts = {} if newer else typed.parse(record.get("hosts", {}), dict[str, Entry])
        except (OSError, ValueError, AttributeError, typed.Malformed) as error:
            raise ProvisionError(f"{where} is damaged ({error}). Remove it, and run without --limit.") from error
        if newer:
            raise ProvisionError(f"{where} was written by a newer npuops.provision. Upgrade the collection.")

    def save(self, hosts: Entries) -> bool:
        """In a cluster this fails with a conflict if another run has written since we read."""
        if hosts == self.hosts:
            return False
        text = json.dumps({"format": FORMAT, "hosts": hosts}, sort_keys=True, separators=(",", ":"))
        body = {"metadata": self._map.get("metadata", {"name": NAME, "labels": OURS}), "data": {"ledger.json": text}}
        if not self._kube:
            local_files.update(self._path, text)
        elif self._map:
            self._kube.request("PUT", f"{MAPS}/{NAME}", body)
        else:
            self._kube.create(MAPS, body)
        return True
