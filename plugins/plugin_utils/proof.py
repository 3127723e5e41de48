"""The record that a pod or container used the card. It holds for one boot and one set of versions."""

from __future__ import annotations

from .cluster.state import Node
from .model import Json
from .observation import Observation


def of(seen: Observation) -> Json:
    return {
        "boot_id": seen.facts["identity"]["boot_id"],
        "chip": seen.cards.chip,
        "chips": seen.cards.chip_count,
        "resources": seen.allocatable,
        "driver": seen.driver.running,
        "firmware": seen.driver.firmware,
        "runtime": seen.facts["runtime_version"],
    }


def holds(seen: Observation, node: Node | None) -> bool:
    return bool((node.record("proof") if node else seen.facts["proof"]) == of(seen))


def offers_wrongly(seen: Observation, node: Node) -> list[str]:
    """Each resource of this vendor whose amount is not as it must be. One of another mode must be at zero."""
    keys = dict.fromkeys(
        [*seen.allocatable, *(key for key in node.allocatable if key.startswith(seen.vendor.RESOURCE_PREFIX))]
    )
    return [f"{node.count(key)} {key}" for key in keys if node.count(key) != seen.allocatable.get(key, 0)]
