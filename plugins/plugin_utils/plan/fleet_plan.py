"""The fleet as it was observed, and its whole plan."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..cluster.state import Cluster, Node
from ..model import Plan, Problem
from ..observation import Observation, Unobserved
from ..settings import FleetSettings
from .context import Choices, Run
from .labels import Marks
from .node_plan import NodePlan


@dataclass
class FleetPlan:
    choices: Choices
    cluster: Plan = field(default_factory=Plan)
    # The cluster's steps that follow the nodes' own.
    afterwards: Plan = field(default_factory=Plan)
    budget: int = 1
    canaries: dict[tuple[str, str], str] = field(default_factory=dict)
    # The hosts that need a slot, in the order in which they get one.
    order: list[str] = field(default_factory=list)
    nodes: dict[str, NodePlan] = field(default_factory=dict)
    node_names: dict[str, str] = field(default_factory=dict)
    # Labels for the Nodes without a card.
    other_marks: dict[str, Marks] = field(default_factory=dict)
    driver_tags: set[str] = field(default_factory=set)
    # The chips and driver versions that some node has already verified, and that so need no canary.
    proven: frozenset[tuple[str, str]] = frozenset()


@dataclass
class Fleet:
    settings: FleetSettings
    cluster: Cluster
    run: Run
    cards: list[Observation]
    matches: dict[str, Node | Problem]
    unobserved: list[Unobserved]

    def of_vendor(self, vendor: str) -> list[Observation]:
        return [host for host in self.cards if host.cards.vendor == vendor]

    @property
    def ascend(self) -> list[Observation]:
        return self.of_vendor("ascend")

    def node_of(self, host: Observation) -> Node | None:
        match = self.matches.get(host.host)
        return match if isinstance(match, Node) else None

    def strangers(self) -> list[Node]:
        """The Nodes that no observed host accounts for."""
        known = {match.name for match in self.matches.values() if isinstance(match, Node)}
        return [node for name, node in self.cluster.nodes.items() if name not in known]
