"""Labels on Nodes."""

import re
from contextlib import suppress
from dataclasses import dataclass

from ..core.errors import Pending
from ..core.names import PREFIX
from ..core.steps import Phase, Step, Tag, harmless
from ..host.extension import ClusterStep, ClusterWork
from ..host.hardware import Hardware
from ..host.work import NodeStep, Work
from ..kube import labels
from ..kube.nodes import CHIP_LABEL


@dataclass(frozen=True)
class LabelNode(Step):
    """One task labels the whole fleet. A node that needs a slot opens its own gate, when it is ready."""

    name = "labels"
    traits = harmless(Phase.ADMIT, Tag.LABELS, rights=("patch nodes",))


@dataclass(frozen=True)
class LabelOtherNodes(Step):
    """That same task sets these, before the cluster's other steps."""

    name = "labels"
    traits = harmless(Phase.BEFORE_NODES, Tag.LABELS, rights=("patch nodes",))

    by_node: dict[str, dict[str, str]]


@dataclass(frozen=True)
class UnlabelOtherNodes(ClusterStep):
    name = "unlabel"
    traits = harmless(Phase.AFTER_NODES, Tag.REMOVAL, rights=("patch nodes",))

    nodes: list[str]

    def begin(self, work: ClusterWork) -> None:
        for name in self.nodes:
            # A Node that is gone has no labels.
            with suppress(Pending):
                labels.forget(work.link.kube, work.cluster.nodes[name])
        work.changed = True


def identifying(cards: Hardware) -> dict[str, str]:
    product = re.sub(r"[^A-Za-z0-9]+", "-", cards.product)[:63].strip("-")
    return {CHIP_LABEL: cards.chip, f"{PREFIX}product": product}


@dataclass(frozen=True)
class ThroughGate(NodeStep):
    """A step that the vendor's own pods carry out, once `apply` has opened the gate for them."""

    def apply(self, work: Work) -> None:
        if work.slot:
            work.slot.open_gate()
        work.outdated = work.changed = True
