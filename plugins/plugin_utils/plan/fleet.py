"""Turns what was observed and what is wanted into every node's plan and the cluster's."""

from __future__ import annotations

from dataclasses import replace

from .. import proof
from ..cluster import identity
from ..cluster.state import Cluster, Node
from ..maintenance.budget import budget_of
from ..model import Plan, Problem, listing
from ..observation import Observation, Unobserved
from ..vendors import registry
from . import choices as choosing
from . import driver_image, labels, rollout, uninstall
from .context import Run, Target
from .fleet_cluster import plan_cluster
from .fleet_plan import Fleet, FleetPlan
from .node import plan_node
from .node_plan import NodePlan

CLUSTER_BLOCKED = Problem("cluster", "the cluster did not pass preflight", "it to pass", "see the cluster's blockers")


def plan_fleet(
    hosts: list[Observation], unobserved: list[Unobserved], cluster: Cluster, run: Run, problems: list[Problem]
) -> FleetPlan:
    """`problems` are those of reading the cluster, and of the rights that a draft of this plan needs."""
    settings, disagreements = choosing.fleet_settings(hosts)
    matches = identity.match(hosts, cluster.nodes) if cluster.apis or cluster.namespaces else {}
    fleet = Fleet(settings, cluster, run, [host for host in hosts if host.hardware], matches, unobserved)
    owner, reason = choosing.settled_owner(settings, cluster) if fleet.ascend else ("host", "")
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
    if fleet.ascend and not run.uninstalling and not problems:
        result.cluster.notes.append(f"the driver's owner is the {owner}, as {reason}")
    _plan_order(fleet, result)
    if cluster.namespaces and run.parts:
        plan_cluster(fleet, result)
    if result.cluster.problems:
        result.other_marks, result.afterwards = {}, Plan()
        for node_plan in result.nodes.values():
            node_plan.problems.append(CLUSTER_BLOCKED)
    result.order = rollout.order(fleet.cards, result.nodes, result.canaries.values())
    result.cluster.notes += rollout.describe(result.order, result.canaries.values(), result.budget)
    for host in (host for host in hosts if not host.hardware):
        notes = [f"{name} is not supported, and is left alone" for name in registry.unsupported(host.facts["pci"])]
        result.nodes[host.host] = NodePlan(notes=notes)
    result.nodes |= {host.host: NodePlan(problems=[host.problem]) for host in unobserved}
    return result


def _plan_order(fleet: Fleet, result: FleetPlan) -> None:
    nodes = fleet.cluster.nodes.values()
    # A percentage is of the cluster's nodes with cards, so that every slice of a job comes to the same budget.
    with_cards = {node.name for node in nodes if labels.has_card(node)} | {
        result.node_names.get(host.host, host.host) for host in fleet.cards
    }
    result.budget = budget_of(fleet.settings.max_unavailable, len(with_cards))
    if fleet.run.upgrading:
        rollout.check_room(result.budget, fleet.cluster, result.nodes, result.node_names)
    result.proven = fleet.run.proven | {
        (host.cards.chip, host.driver.running) for host in fleet.cards if proof.holds(host, fleet.node_of(host))
    }
    result.canaries = rollout.canaries(fleet.cards, result.nodes, result.proven)


def plan_target(target: Target, run: Run) -> NodePlan:
    if target.node and target.node.skipped:
        return NodePlan(notes=["its Node has the label npuops.provision/skip=true"], skipped=True)
    if not run.parts:
        return NodePlan()
    return uninstall.plan_node(target, run) if run.uninstalling else plan_node(target, run)


def _plan_nodes(fleet: Fleet, owner: str, run: Run) -> FleetPlan:
    result = FleetPlan(choosing.choose(fleet.settings, fleet.cluster, fleet.ascend, owner, run.upgrading))
    for host in fleet.cards:
        if fleet.run.entry == "mlu_driver" and host.cards.vendor != "cambricon":
            result.nodes[host.host] = NodePlan()
            continue
        match = fleet.matches.get(host.host)
        if isinstance(match, Problem) or (fleet.settings.has_cluster and not match):
            result.nodes[host.host] = NodePlan(problems=[match] if isinstance(match, Problem) else [])
            continue
        result.nodes[host.host] = node_plan = plan_target(
            Target(host, match, choosing.for_host(result.choices, host), fleet.cluster), run
        )
        if (
            result.choices.prebuilt_driver
            and "operator_driver" in node_plan.steps
            and "ImageWhiteList" in fleet.cluster.apis
        ):
            tag = host.settings.driver_image_tag or driver_image.driver_image_tag(
                node_plan.version, host.cards.chip, host.facts
            )
            if not tag:
                found = (
                    f"Alauda publishes no rule for the driver image's tag on kernel {host.facts['kernel']['running']}"
                )
                node_plan.block("driver-image", found, "the tag, to allow the image", "set npu_driver_image_tag")
            if not node_plan.problems:
                result.driver_tags.add(tag)
    return result


def _obstacle_to_operator(fleet: Fleet) -> str:
    """Why a new cluster cannot leave the driver to the operator; empty if it can."""
    with_driver = [
        host.host for host in fleet.ascend if host.driver.state != "bare" or host.facts["driver"]["unfinished"]
    ]
    strangers = fleet.strangers()
    unseen = [
        node.name for node in strangers if labels.may_have_card(node) or (fleet.run.limited and not node.control_plane)
    ]
    if with_driver:
        return f"there is already a driver on {listing(with_driver)}"
    if fleet.unobserved or unseen:
        return f"{listing([host.host for host in fleet.unobserved] or unseen)} could not be checked for a driver"
    if len(choosing.driver_versions(fleet.ascend)) > 1:
        return "the nodes need different driver versions, and an operator has one"
    trial = _plan_nodes(replace(fleet, cards=fleet.ascend), "operator", Run())
    failed = [f"{host} ({plan.problems[0].code})" for host, plan in trial.nodes.items() if plan.problems]
    return f"{listing(failed)} did not pass preflight for the operator" if failed else ""
