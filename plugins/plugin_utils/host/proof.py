"""Whether a pod or container has used the cards as they are now."""

from ..kube.nodes import Node
from ..kube.records import Proof
from .observation import Observation


def of(seen: Observation) -> Proof:
    return Proof(
        boot_id=seen.facts.identity.boot_id,
        chip=seen.cards.chip,
        chips=seen.cards.chip_count,
        resources=seen.allocatable,
        driver=seen.driver.running,
        firmware=seen.driver.firmware,
        runtime=seen.facts.runtime_version,
    )


def last(seen: Observation, node: Node | None) -> Proof | None:
    return node.proof if node else seen.facts.proof


def holds(seen: Observation, node: Node | None) -> bool:
    return last(seen, node) == of(seen)


def offers_wrongly(seen: Observation, node: Node) -> list[str]:
    """Each resource of this vendor whose amount is not as it must be. One of another mode must be at zero."""
    offered = (key for key in node.allocatable if key.startswith(seen.vendor.resource_prefix))
    keys = dict.fromkeys([*seen.allocatable, *offered])
    return [f"{node.count(key)} {key}" for key in keys if node.count(key) != seen.allocatable.get(key, 0)]
