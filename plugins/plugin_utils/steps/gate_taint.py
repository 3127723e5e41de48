"""The taint that keeps an operator's pods off a Node, where no label of ours can."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from ..core.errors import Pending
from ..core.steps import Phase, Tag, harmless
from ..host.extension import ClusterStep, ClusterWork
from ..kube.nodes import gate_patch, update_node


@dataclass(frozen=True)
class SetGateTaints(ClusterStep):
    closed: ClassVar[bool]

    nodes: list[str]

    def begin(self, work: ClusterWork) -> None:
        for name in self.nodes:
            # A Node that has gone stops its own host when that next reads it.
            with suppress(Pending):
                update_node(work.link.kube, work.cluster.nodes[name], partial(gate_patch, closed=self.closed))
        work.changed = True


class TaintNodes(SetGateTaints):
    """Each node's maintenance takes the taint off."""

    name = "taint"
    traits = harmless(Phase.BEFORE_NODES, Tag.OPERATOR, rights=("patch nodes",))
    closed = True


class UntaintNodes(SetGateTaints):
    name = "untaint"
    traits = harmless(Phase.AFTER_NODES, Tag.REMOVAL, rights=("patch nodes",))
    closed = False
