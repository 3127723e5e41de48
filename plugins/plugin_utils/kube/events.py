"""Events on a Node, for whoever follows a rollout with kubectl."""

import time
from contextlib import suppress

from ..core.names import OURS
from .client import Kube, KubeError


def announce(kube: Kube, node: str, reason: str, message: str, warning: bool = False) -> None:
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    event = {
        "metadata": {"generateName": f"{node[:200]}-npuops-", "labels": OURS},
        # `kubectl describe node` finds a Node's events by this uid.
        "involvedObject": {"apiVersion": "v1", "kind": "Node", "name": node, "uid": node},
        "source": {"component": "npuops.provision"},
        "type": "Warning" if warning else "Normal",
        "reason": reason,
        "message": message[:1000],
        "firstTimestamp": now,
        "lastTimestamp": now,
        "count": 1,
    }
    # Events are a courtesy; the Node's own record is what counts.
    with suppress(KubeError):
        kube.once().create("/api/v1/namespaces/default/events", event)
