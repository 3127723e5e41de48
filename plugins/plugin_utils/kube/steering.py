"""The taints by which a rollout steers new work away from the nodes that still wait."""

from enum import IntEnum

from ..core.names import PREFIX, Json
from .nodes import Node

CLOSED_KEY = PREFIX + "closed"
# A scheduler prefers the Node with the fewest taints that a pod does not tolerate.
TAINTS = (
    {"key": PREFIX + "outdated", "effect": "PreferNoSchedule"},
    {"key": PREFIX + "next", "effect": "PreferNoSchedule"},
    {"key": CLOSED_KEY, "effect": "NoSchedule"},
)
KEYS = frozenset(taint["key"] for taint in TAINTS)


class Steering(IntEnum):
    """How many of the taints a Node has."""

    OPEN = 0
    # It gets the work for which the nodes that are done have no room.
    LATER = 1
    # It gets only what fits nowhere else.
    NEXT = 2
    CLOSED = 3


def steered_by(node: Node) -> set[str]:
    """The runs whose taints it has."""
    return {taint.get("value", "") for taint in node.taints if taint["key"] in KEYS}


def without_steering(taints: list[Json]) -> list[Json]:
    return [taint for taint in taints if taint["key"] not in KEYS]


def steering_patch(node: Node, steering: Steering = Steering.OPEN, run: str = "") -> Json:
    # On a node in maintenance, they would keep the vendor's pods from coming back.
    ours = [] if node.claim else [taint | {"value": run} for taint in TAINTS[:steering]]
    taints = without_steering(node.taints) + ours
    return {} if taints == node.taints else {"spec": {"taints": taints}}
