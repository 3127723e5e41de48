"""Events on a Node or a pod, for whoever follows a rollout with kubectl."""

import time
from contextlib import suppress

from ..core.names import OURS, Json
from .client import Kube, KubeError


def announce(kube: Kube, node: str, reason: str, message: str, warning: bool = False) -> None:
    # `kubectl describe node` finds a Node's events by this uid.
    announce_on(kube, {"kind": "Node", "name": node, "uid": node}, reason, message, warning)


def announce_on(kube: Kube, subject: Json, reason: str, message: str, warning: bool) -> None:
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    event = {
        "metadata": {"generateName": f"{subject['name'][:200]}-npuops-", "labels": OURS},
        "involvedObject": {"apiVersion": "v1", **subject},
        "source": {"component": "npuops.provision"},
        "type": "Warning" if warning else "Normal",
        "reason": reason,
        "message": message[:1000],
        "firstTimestamp": now,
        "lastTimestamp": now,
        "count": 1,
    }
    # Events are a courtesy; the object's own record is what counts.
    with suppress(KubeError):
        kube.once().create(f"/api/v1/namespaces/{subject.get('namespace', 'default')}/events", event)
