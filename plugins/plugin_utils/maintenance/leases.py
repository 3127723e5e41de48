"""Leases, by which two runs keep out of each other's way.

A Lease only says that a live run is at work. The slot itself is the claim on the Node, which no expiry frees.
"""

from __future__ import annotations

import os
import socket
import time
from collections.abc import Callable
from contextlib import suppress

from ..cluster.client import Kube, KubeError
from ..model import OURS, Problem

PATH = "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases"
SECONDS = 30
RENEW_SECONDS, LOOK_SECONDS = 5, 0.5


def of_node(node: str) -> str:
    return f"npuops-node-{node}"[:253]


class Lease:
    def __init__(self, kube: Kube, name: str, uid: str = "") -> None:
        self._kube, self._name, self.uid = kube, name, uid
        self._unchanged_since: dict[str, float] = {}

    def take(self) -> list[Problem]:
        holder = f"ansible-playbook {os.getppid()} on {socket.gethostname()}"
        body = {
            "metadata": {"name": self._name, "labels": OURS},
            "spec": {"holderIdentity": holder, "leaseDurationSeconds": SECONDS},
        }
        try:
            self.uid = self._kube.create(PATH, body)["metadata"]["uid"]
            return []
        except KubeError as error:
            if error.status != 409:
                raise
        held = self._kube.get(f"{PATH}/{self._name}")
        version, now = held.get("metadata", {}).get("resourceVersion"), time.monotonic()
        # Aged by our own clock, as two controllers' clocks need not agree.
        if version and now - self._unchanged_since.setdefault(version, now) > SECONDS:
            self._delete({"resourceVersion": version})
        found = f"{held.get('spec', {}).get('holderIdentity', 'another run')} holds the Lease {self._name}"
        return [Problem("other-run", found, "that run to finish", "wait for it, and run again")]

    def give_back(self) -> None:
        self._delete({"uid": self.uid})

    def _delete(self, preconditions: dict[str, str]) -> None:
        try:
            self._kube.delete(f"{PATH}/{self._name}", {"preconditions": preconditions})
        except KubeError as error:
            if error.status != 409:
                raise

    def keep_alive(self, connect: Callable[[], Kube], playbook_pid: int, wanted: Callable[[], bool]) -> None:
        """Renew from a process of its own, as each task is one, while the Lease is wanted and the run lives."""
        if os.fork():
            return
        try:
            os.setsid()
            # Whoever reads the run's output must see it end.
            os.closerange(3, os.sysconf("SC_OPEN_MAX"))
            for descriptor in range(3):
                os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
            self._kube = connect()
            self._renew(playbook_pid, wanted)
        finally:
            os._exit(0)

    def _renew(self, playbook_pid: int, wanted: Callable[[], bool]) -> None:
        renewed = time.monotonic()
        with suppress(ProcessLookupError):
            while True:
                time.sleep(LOOK_SECONDS)
                if not wanted():
                    return
                os.kill(playbook_pid, 0)
                if time.monotonic() - renewed > RENEW_SECONDS:
                    renewed, now = time.monotonic(), time.strftime("%Y-%m-%dT%H:%M:%S.000000Z", time.gmtime())
                    try:
                        self._kube.patch(
                            f"{PATH}/{self._name}", {"metadata": {"uid": self.uid}, "spec": {"renewTime": now}}
                        )
                    except KubeError as error:
                        if not error.passing:
                            return
        if self._kube.get(f"{PATH}/{self._name}").get("metadata", {}).get("uid") == self.uid:
            self.give_back()
