"""What flavors ask of a vendor. Each `key` is one of its resources."""

from ..config.settings import FleetSettings
from ..kube.nodes import Node


class FlavorRules:
    # Keys that begin as its cards' do, but only tell a number.
    counters: tuple[str, ...] = ()
    # Keys that only its scheduler reads, and no Node offers.
    scheduler_keys: tuple[str, ...] = ()
    # Its pods name this RuntimeClass, if the cluster has it.
    runtime_class: str = ""

    def runtime_class_on(self, nodes: list[Node]) -> str:
        """Empty if one of these Nodes cannot take it."""
        return self.runtime_class

    def further_resources(self, key: str) -> dict[str, int]:
        """What a pod must ask for beside the key."""
        return {}

    def scheduler(self, key: str, settings: FleetSettings) -> str:
        """The only one that can place such a pod; empty if any can."""
        return ""

    def allowed_counts(self, key: str, node: Node) -> tuple[str, list[int]]:
        """What sets a limit on this Node, and the amounts that it allows one pod. With no amounts, any is allowed."""
        return "", []


def is_slice(key: str) -> bool:
    """It names a part of a card, as every vendor's plugin spells that."""
    return any(sign in key.partition("/")[2] for sign in ".-")
