"""Which scheduler and RuntimeClass a pod with Ascend chips needs. Flavors and the validation pod both ask here."""

from collections.abc import Iterable, Mapping

from ...kube.nodes import Node

RUNTIME_CLASS, VOLCANO = "ascend", "volcano"


def in_volcano_mode(delivery: str, switches: Mapping[str, bool]) -> bool:
    """The plugin then serves another scheduler's pod only if it takes all of a node's chips."""
    # ACP's Volcano is a stock one, which Alauda's plugin knows nothing of.
    return delivery == "managed" or (switches["volcano"] and delivery != "olm")


def runtime_class(nodes: Iterable[Node]) -> str:
    """Under Docker the kubelet refuses every handler. We make ours the default, so none is needed."""
    return "" if any(node.engine.startswith("docker") for node in nodes) else RUNTIME_CLASS
