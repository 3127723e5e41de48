"""Plans the cluster's side in the light of the nodes' plans."""

from __future__ import annotations

from ..model import Plan, listing
from . import cambricon, form, labels, mlu_plugin, monitoring, rollout, uninstall
from . import choices as choosing
from . import cluster as cluster_side
from .fleet_plan import Fleet, FleetPlan
from .labels import Marks


def plan_cluster(fleet: Fleet, result: FleetPlan) -> None:
    settings, run, plan = fleet.settings, fleet.run, result.cluster
    if fleet.ascend or run.uninstalling:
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
        plan.problems += result.afterwards.problems
    if plan.problems or run.uninstalling:
        return
    if fleet.of_vendor("cambricon") and "mlu_plugin" in run.parts:
        _plan_cambricon(fleet, result)
    if fleet.ascend and run.entry != "mlu_driver":
        _plan_ascend(fleet, result)
    if "monitoring" in run.parts and fleet.cards:
        plan.merge(monitoring.plan(settings, fleet.cluster, run, _exporters_change(fleet, result)))


def _exporters_change(fleet: Fleet, result: FleetPlan) -> bool:
    """An operator makes its DaemonSets only once a node is ready for them, so the nodes' steps count too."""
    steps = {name for plan in (result.cluster, result.afterwards, *result.nodes.values()) for name in plan.arguments()}
    wanted = {}
    if fleet.ascend and steps & {"charts", "confirm", "labels"}:
        wanted["exporter"] = result.choices.switches["exporter"]
    if steps & {"mlu_plugin", "remove_mlu_plugin"}:
        wanted["mlu_exporter"] = "mlu_exporter" in mlu_plugin.components(fleet.settings)
    return any(on != bool(fleet.cluster.running(key)) for key, on in wanted.items())


def _plan_cambricon(fleet: Fleet, result: FleetPlan) -> None:
    going = [
        host
        for host in fleet.of_vendor("cambricon")
        if not result.nodes[host.host].problems and not result.nodes[host.host].skipped
    ]
    if not going:
        return
    result.cluster.merge(mlu_plugin.plan(fleet.settings, fleet.cluster, going))
    moving = {result.node_names[host.host] for host in going}
    # A node in maintenance has its label in its claim, so no DaemonSet goes while another run has one there.
    rest = [node for name, node in fleet.cluster.nodes.items() if name not in moving]
    in_use = {node.labels.get(labels.MLU_CONFIG, "") for node in rest} | {
        cambricon.configuration(host.settings) for host in going
    }
    if not any(node.record("maintenance") for node in rest):
        result.afterwards.merge(mlu_plugin.plan_removal(fleet.cluster, in_use, mlu_plugin.components(fleet.settings)))


def _plan_ascend(fleet: Fleet, result: FleetPlan) -> None:
    run, plan = fleet.run, result.cluster
    any_going = any(not result.nodes[host.host].problems for host in fleet.ascend)
    side = cluster_side.plan(result.choices, fleet.cluster, run, result.driver_tags)
    if run.upgrading:
        rollout.check_olm(result.choices, fleet.cluster, side)
        rollout.check_operator_driver(result.choices, fleet.cluster, result.nodes, result.node_names, side)
        if (
            rollout.nodes_go_first(result.choices, fleet.cluster, fleet.ascend, result.nodes, side)
            and "charts" in side.steps
        ):
            result.afterwards.steps["charts"] = side.steps.pop("charts")
    if result.choices.driver_owner == "operator" and not run.verify_only:
        _check_operator_driver(fleet, result, side)
    if "operator" not in run.parts:
        _require_cluster_side(fleet, result, side)
    elif side.problems or any_going:
        plan.merge(side)
    if "labels" in run.parts and any_going:
        _label_the_rest(fleet, result)


def _check_operator_driver(fleet: Fleet, result: FleetPlan, side: Plan) -> None:
    """Our rule keeps the driver's pods off a Node, unless something else has already labelled it."""
    if fleet.cluster.policy and form.managed(fleet.cluster.policy)["driver"]:
        return
    if len(choosing.driver_versions(fleet.ascend)) > 1:
        found = f"the nodes ask for drivers {listing(choosing.driver_versions(fleet.ascend))}"
        side.block(
            "driver-versions",
            found,
            "one, as the operator has one",
            "set one npu_driver_version, or npu_driver_owner=host",
        )
    at_risk = [node.name for node in fleet.strangers() if labels.attracts_operator(node)]
    for host in fleet.ascend:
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


def _require_cluster_side(fleet: Fleet, result: FleetPlan, side: Plan) -> None:
    """A role that runs alone must not install a driver while the operator is not set up to match."""
    if not any(
        node_plan.steps.keys() & {"driver", "operator_driver"}
        for node_plan in (result.nodes[host.host] for host in fleet.ascend)
    ):
        return
    by_operator = result.choices.driver_owner == "operator"
    if (by_operator or fleet.cluster.policy) and "confirm" in side.steps:
        found = f"the operator is not set up for a driver that the {result.choices.driver_owner} owns"
        result.cluster.block("operator-first", found, "that first", "run the npu_operator role before this one")


def _label_the_rest(fleet: Fleet, result: FleetPlan) -> None:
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
