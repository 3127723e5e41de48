"""Turns what was observed and what is wanted into every node's plan and the cluster's."""

from __future__ import annotations

from dataclasses import dataclass, field

from .. import chips, proof
from ..cluster import identity
from ..cluster.state import Cluster, Node
from ..maintenance.budget import budget_of
from ..model import Plan, Problem, listing
from ..observation import Observation, Unobserved
from ..settings import FleetSettings
from . import choices as choosing
from . import cluster as cluster_side
from . import form, labels, olm, rollout, uninstall
from .context import Choices, Run, Target
from .labels import Marks
from .node import plan_node
from .node_plan import NodePlan

CLUSTER_BLOCKED = Problem("cluster", "the cluster did not pass preflight", "it to pass", "see the cluster's blockers")


@dataclass
class FleetPlan:
    choices: Choices
    cluster: Plan = field(default_factory=Plan)
    # The cluster's steps that follow the nodes' own.
    afterwards: Plan = field(default_factory=Plan)
    budget: int = 1
    canaries: dict[tuple[str, str], str] = field(default_factory=dict)
    nodes: dict[str, NodePlan] = field(default_factory=dict)
    node_names: dict[str, str] = field(default_factory=dict)
    # Labels for the Nodes without a card.
    other_marks: dict[str, Marks] = field(default_factory=dict)
    driver_tags: set[str] = field(default_factory=set)
    # The chips and driver versions that some node has already verified, and that so need no canary.
    proven: set[tuple[str, str]] = field(default_factory=set)


@dataclass
class _Fleet:
    settings: FleetSettings
    cluster: Cluster
    run: Run
    cards: list[Observation]
    matches: dict[str, Node | Problem]
    unobserved: list[Unobserved]

    def node_of(self, host: Observation) -> Node | None:
        match = self.matches.get(host.host)
        return match if isinstance(match, Node) else None

    def strangers(self) -> list[Node]:
        """The Nodes that no observed host accounts for."""
        known = {match.name for match in self.matches.values() if isinstance(match, Node)}
        return [node for name, node in self.cluster.nodes.items() if name not in known]


def plan_fleet(
    hosts: list[Observation], unobserved: list[Unobserved], cluster: Cluster, run: Run, problems: list[Problem]
) -> FleetPlan:
    """`problems` are those of reading the cluster, and of the rights that a draft of this plan needs."""
    settings, disagreements = choosing.fleet_settings(hosts)
    matches = identity.match(hosts, cluster.nodes) if cluster.apis or cluster.namespaces else {}
    fleet = _Fleet(settings, cluster, run, [host for host in hosts if host.hardware], matches, unobserved)
    owner, reason = choosing.settled_owner(settings, cluster)
    if not owner:
        obstacle = _obstacle_to_operator(fleet)
        owner, reason = (
            ("host", obstacle) if obstacle else ("operator", "every Node with a card is bare and passed preflight")
        )
    result = _plan_nodes(fleet, owner, run)
    result.node_names = {host: match.name for host, match in matches.items() if isinstance(match, Node)}
    result.cluster.problems += problems + disagreements
    if run.uninstalling and not settings.uninstall_confirm and not run.check_mode:
        result.cluster.block(
            "unconfirmed",
            "no confirmation",
            "yours, to remove drivers",
            "see the plan with --check, then set npu_uninstall_confirm=true",
        )
    if fleet.cards and not run.uninstalling and not problems:
        result.cluster.notes.append(f"the driver's owner is the {owner}, as {reason}")
    _plan_order(fleet, result)
    if cluster.namespaces:
        _plan_cluster(fleet, result)
    if result.cluster.problems:
        result.other_marks, result.afterwards = {}, Plan()
        for node_plan in result.nodes.values():
            node_plan.problems.append(CLUSTER_BLOCKED)
    result.cluster.notes += rollout.describe(result.nodes, result.canaries.values(), result.budget)
    for host in (host for host in hosts if not host.hardware):
        notes = [f"{name} is not supported, and is left alone" for name in chips.unsupported(host.facts["pci"])]
        result.nodes[host.host] = NodePlan(notes=notes)
    result.nodes |= {host.host: NodePlan(problems=[host.problem]) for host in unobserved}
    return result


def _plan_order(fleet: _Fleet, result: FleetPlan) -> None:
    nodes = fleet.cluster.nodes.values()
    # A percentage is of the cluster's nodes with cards, so that every slice of a job comes to the same budget.
    with_cards = {node.name for node in nodes if labels.has_card(node)} | {
        result.node_names.get(host.host, host.host) for host in fleet.cards
    }
    result.budget = budget_of(fleet.settings.max_unavailable, len(with_cards))
    if fleet.run.upgrading:
        rollout.check_room(result.budget, fleet.cluster, result.nodes, result.node_names)
    result.proven = {
        (host.cards.chip, host.driver.running) for host in fleet.cards if proof.holds(host, fleet.node_of(host))
    }
    result.canaries = rollout.canaries(fleet.cards, result.nodes, result.proven)


def plan_target(target: Target, run: Run) -> NodePlan:
    if target.node and target.node.skipped:
        return NodePlan(notes=["its Node has the label npuops.provision/skip=true"], skipped=True)
    return uninstall.plan_node(target, run) if run.uninstalling else plan_node(target, run)


def _plan_nodes(fleet: _Fleet, owner: str, run: Run) -> FleetPlan:
    result = FleetPlan(choosing.choose(fleet.settings, fleet.cluster, fleet.cards, owner, run.upgrading))
    for host in fleet.cards:
        match = fleet.matches.get(host.host)
        if isinstance(match, Problem) or (fleet.settings.has_cluster and not match):
            result.nodes[host.host] = NodePlan(problems=[match] if isinstance(match, Problem) else [])
            continue
        result.nodes[host.host] = node_plan = plan_target(Target(host, match, result.choices, fleet.cluster), run)
        if (
            result.choices.prebuilt_driver
            and "operator_driver" in node_plan.steps
            and "ImageWhiteList" in fleet.cluster.apis
        ):
            tag = host.settings.driver_image_tag or olm.driver_image_tag(node_plan.version, host.cards.chip, host.facts)
            if not tag:
                found = (
                    f"Alauda publishes no rule for the driver image's tag on kernel {host.facts['kernel']['running']}"
                )
                node_plan.block("driver-image", found, "the tag, to allow the image", "set npu_driver_image_tag")
            if not node_plan.problems:
                result.driver_tags.add(tag)
    return result


def _obstacle_to_operator(fleet: _Fleet) -> str:
    """Why a new cluster cannot leave the driver to the operator; empty if it can."""
    with_driver = [
        host.host for host in fleet.cards if host.driver.state != "bare" or host.facts["driver"]["unfinished"]
    ]
    strangers = fleet.strangers()
    unseen = [
        node.name for node in strangers if labels.may_have_card(node) or (fleet.run.limited and not node.control_plane)
    ]
    if with_driver:
        return f"there is already a driver on {listing(with_driver)}"
    if fleet.unobserved or unseen:
        return f"{listing([host.host for host in fleet.unobserved] or unseen)} could not be checked for a driver"
    if len(choosing.driver_versions(fleet.cards)) > 1:
        return "the nodes need different driver versions, and an operator has one"
    trial = _plan_nodes(fleet, "operator", Run())
    failed = [f"{host} ({plan.problems[0].code})" for host, plan in trial.nodes.items() if plan.problems]
    return f"{listing(failed)} did not pass preflight for the operator" if failed else ""


def _plan_cluster(fleet: _Fleet, result: FleetPlan) -> None:
    settings, run, plan = fleet.settings, fleet.run, result.cluster
    plan.problems += cluster_side.check_delivery(settings.operator_delivery, fleet.cluster)
    if not settings.has_operator and "operator" in (settings.driver_owner, settings.runtime_owner):
        found = f"the delivery {settings.operator_delivery} has no operator"
        plan.block(
            "no-operator",
            found,
            "one, to own the driver or the runtime",
            "leave npu_driver_owner and npu_runtime_owner unset",
        )
    if run.uninstalling and not plan.problems:
        leaving = {
            result.node_names[host] for host, item in result.nodes.items() if not item.problems and not item.skipped
        }
        result.afterwards = uninstall.plan_cluster(result.choices, fleet.cluster, leaving)
        plan.notes += result.afterwards.notes
    if plan.problems or not fleet.cards or run.uninstalling:
        return
    side = cluster_side.plan(result.choices, fleet.cluster, run, result.driver_tags)
    if run.upgrading:
        rollout.check_olm(result.choices, fleet.cluster, side)
        rollout.check_operator_driver(result.choices, fleet.cluster, result.nodes, result.node_names, side)
        if (
            rollout.nodes_go_first(result.choices, fleet.cluster, fleet.cards, result.nodes, side)
            and "charts" in side.steps
        ):
            result.afterwards.steps["charts"] = side.steps.pop("charts")
    if result.choices.driver_owner == "operator" and not run.verify_only:
        _check_operator_driver(fleet, result, side)
    if "operator" not in run.parts:
        _require_cluster_side(fleet, result, side)
    elif side.problems or any(not node_plan.problems for node_plan in result.nodes.values()):
        plan.merge(side)
    if "labels" in run.parts and any(not node_plan.problems for node_plan in result.nodes.values()):
        _label_the_rest(fleet, result)


def _check_operator_driver(fleet: _Fleet, result: FleetPlan, side: Plan) -> None:
    """Our rule keeps the driver's pods off a Node, unless something else has already labelled it."""
    if fleet.cluster.policy and form.managed(fleet.cluster.policy)["driver"]:
        return
    if len(choosing.driver_versions(fleet.cards)) > 1:
        found = f"the nodes ask for drivers {listing(choosing.driver_versions(fleet.cards))}"
        side.block(
            "driver-versions",
            found,
            "one, as the operator has one",
            "set one npu_driver_version, or npu_driver_owner=host",
        )
    at_risk = [node.name for node in fleet.strangers() if labels.attracts_operator(node)]
    for host in fleet.cards:
        node = fleet.node_of(host)
        if host.driver.state != "bare" or (
            node and (result.nodes[host.host].problems or node.skipped) and labels.attracts_operator(node)
        ):
            at_risk.append(host.host)
    if at_risk:
        found = f"the operator's driver pods could start on {listing(at_risk)}, which is not known to be bare and ready"
        side.block(
            "operator-over-driver", found, "no such Node", "include and fix those nodes, or set npu_driver_owner=host"
        )


def _require_cluster_side(fleet: _Fleet, result: FleetPlan, side: Plan) -> None:
    """A role that runs alone must not install a driver while the operator is not set up to match."""
    if not any(node_plan.steps.keys() & {"driver", "operator_driver"} for node_plan in result.nodes.values()):
        return
    by_operator = result.choices.driver_owner == "operator"
    if (by_operator or fleet.cluster.policy) and "confirm" in side.steps:
        found = f"the operator is not set up for a driver that the {result.choices.driver_owner} owns"
        result.cluster.block("operator-first", found, "that first", "run the npu_operator role before this one")


def _label_the_rest(fleet: _Fleet, result: FleetPlan) -> None:
    settings = fleet.settings
    if settings.operator_delivery == "managed":
        return
    wanted = {node.name: dict(labels.MASTER) for node in labels.masters(settings, fleet.cluster.nodes)}
    if settings.has_operator:
        with_card = {node.name for node in map(fleet.node_of, fleet.cards) if node}
        unknown = {node.name for node in fleet.strangers()} if fleet.run.partial or fleet.unobserved else set()
        for name, node in fleet.cluster.nodes.items():
            if not node.control_plane and name not in with_card and name not in unknown:
                wanted.setdefault(name, {}).update(labels.WORKER)
    marks = {
        name: Marks(labels.absent(fleet.cluster.nodes[name], items, result.cluster.notes))
        for name, items in wanted.items()
    }
    result.other_marks = {name: item for name, item in marks.items() if item}
    if result.other_marks:
        result.cluster.add("labels", f"label {listing(result.other_marks)} as masters or workers")
