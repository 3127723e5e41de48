"""Tells a pod beforehand when it may be evicted, so that its job can save a checkpoint."""

import math
from datetime import UTC, datetime

from ..host.load import Holding
from ..kube.client import Kube, KubeError
from ..kube.events import announce_on
from ..kube.pods import EVICT_AFTER

# A notice outlives its run, so that next week's rerun goes on from it. An older one is given anew.
VALID_SECONDS = 8 * 86400


def is_valid(evict_after: float | None, seconds: int, now: float) -> bool:
    """`seconds` is the length of a notice. One that promises more is not ours, or is from other settings."""
    return evict_after is not None and now - VALID_SECONDS < evict_after <= now + seconds + 1


def give(kube: Kube, holding: Holding, seconds: int, now: float) -> float:
    """Returns the time from which the pod may be evicted."""
    if holding.evict_after and is_valid(holding.evict_after, seconds, now):
        return holding.evict_after
    evict_after = math.ceil(now + seconds)
    metadata = {"uid": holding.uid, "annotations": {EVICT_AFTER: _text(evict_after)}}
    try:
        kube.patch(f"/api/v1/namespaces/{holding.namespace}/pods/{holding.name}", {"metadata": metadata})
    except KubeError as error:
        # It has gone, or another pod has taken its name.
        if error.status not in (404, 409, 422):
            raise
        return evict_after
    pod = {"kind": "Pod", "namespace": holding.namespace, "name": holding.name, "uid": holding.uid}
    message = (
        f"This pod may be evicted from {_text(evict_after)} on, for its node's maintenance. Save its work by then."
    )
    announce_on(kube, pod, "EvictionPlanned", message, warning=True)
    return evict_after


def why_not_yet(kube: Kube, holding: Holding, seconds: int, now: float) -> str:
    """Empty if it may be evicted now. A pod that has had no notice gets one."""
    evict_after = give(kube, holding, seconds, now) if seconds else now
    return f"and has notice until {_text(evict_after)}" if now < evict_after else ""


def _text(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
