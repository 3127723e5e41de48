"""Whether a pod or container has used the cards as they are now."""

from ..core.typed import ByType
from ..kube.nodes import Node
from ..kube.records import Proof, Standing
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


def standing(seen: Observation, node: Node) -> Standing:
    """As it is; in a maintenance, as it was before."""
    if node.claim and (node.claim.touched or node.claim.withdrawn is not None):
        return node.claim.before or Standing(node.proof.resources if node.proof else {})
    keys = (key for key in node.allocatable if key.startswith(seen.vendor.card_resources))
    return Standing({key: amount for key in keys if (amount := node.count(key))})


def is_sliced(seen: Observation, node: Node, choices: ByType) -> bool:
    """Somebody else's plugin, such as HAMi's, offers parts of chips, or has its own names for them."""
    offered = standing(seen, node).offered
    more_than_chips = (amount > seen.allocatable.get(key, 0) for key, amount in offered.items())
    return not seen.vendor.brings_plugin(seen, choices) and any(more_than_chips)
