"""Which resources are cards, and whose."""

from collections import Counter

from ...host.vendor import Vendor
from ...kube.nodes import Node
from ...vendors.registry import vendors


def vendor_of(key: str) -> Vendor | None:
    return next((vendor for vendor in vendors() if key.startswith(vendor.card_resources)), None)


def is_card(key: str) -> bool:
    vendor = vendor_of(key)
    return bool(vendor and key not in (*vendor.flavor_rules.counters, *vendor.flavor_rules.scheduler_keys))


def is_for_scheduler(key: str) -> bool:
    """No Node offers it."""
    return any(key in vendor.flavor_rules.scheduler_keys for vendor in vendors())


def offered(nodes: list[Node]) -> Counter[str]:
    totals = Counter[str]()
    for node in nodes:
        totals.update({key: node.count(key) for key in node.allocatable if is_card(key)})
    return +totals
