"""Joins the parts into one node's plan."""

from __future__ import annotations

from .. import driver_status, proof
from ..model import Plan
from . import ascend, cambricon, driver, packages, prereqs, reboot, runtime
from .context import Part, Run, Target
from .node_plan import NodePlan, check_consent
from .window import DISRUPTIVE, plan_window

PLANNERS = {"ascend": ascend, "cambricon": cambricon}


def plan_node(target: Target, run: Run) -> NodePlan:
    seen, result = target.seen, NodePlan(version=driver.wanted_version(target))
    parts = _host_parts(target)
    mine = {name: part for name, part in parts.items() if name in run.parts}
    needs = [need for part in (parts if "packages" in run.parts else mine).values() for need in part.needs]
    if run.entry == "npu_packages":
        # No other part is in scope to say that its package is unknown.
        result.problems += [item for part in parts.values() for item in part.problems if item.code == "unknown-version"]
    result.merge(packages.plan(seen, needs))
    for part in mine.values():
        result.merge(part)
        result.undo |= part.undo
        check_consent(result, part.irreversible, target.choices.settings)
    if result.undo:
        result.notes.append(f"if it fails: {', and '.join(step.summary for step in result.undo.values())}")
    installing = result.steps.keys() & {"driver", "operator_driver", "reboot"}
    if not installing and (run.verify_only or not (parts["driver"].steps or parts["reboot"].steps)):
        health = driver.check_health(target)
        # An interrupted upgrade that turned out badly is not blocked; it fails its verification, and is undone.
        if not result.undo.keys() & {"driver"}:
            result.merge(health)
    elif run.upgrading and seen.driver.state == "working" and not (target.node and target.node.record("maintenance")):
        # A node that is ill already would pass for a bad release, and could not be rolled back to health.
        result.problems += driver_status.problems(seen.driver, seen.cards, "")
    left_undone = {step for name, part in parts.items() if name not in mine for step in part.steps} & DISRUPTIVE
    if (
        "reboot" in result.steps
        and seen.driver.state == "bare"
        and not result.steps.keys() & {"driver", "operator_driver"}
    ):
        del result.steps["reboot"]
    result.unfinished = bool(left_undone) and not run.verify_only
    plan_window(target, run, result)
    _labels(target, run, result, bool(left_undone))
    _verification(target, run, result, bool(left_undone))
    return result


def _host_parts(target: Target) -> dict[str, Part]:
    parts = {"driver": driver.plan(target), **PLANNERS[target.seen.cards.vendor].parts(target)}
    parts["reboot"] = reboot.plan_reboot(target, installing=bool(parts["driver"].steps))
    return {"prereqs": prereqs.plan(target, {step for part in parts.values() for step in part.steps}), **parts}


def _labels(target: Target, run: Run, result: NodePlan, left_undone: bool) -> None:
    scratch = Plan()
    marks, gate = PLANNERS[target.seen.cards.vendor].marks(target, scratch)
    rule_possible = "NodeFeatureRule" in target.cluster.apis or "operator" in run.parts or not gate.devices
    if "operator_driver" in result.steps or ("labels" in run.parts and rule_possible and not left_undone):
        result.gate = gate
    if "labels" in run.parts:
        result.marks = marks
        result.notes += scratch.notes
    if result.marks or result.gate:
        result.add("labels", f"label it {result.marks | result.gate}")


def _verification(target: Target, run: Run, result: NodePlan, left_undone: bool) -> None:
    if "verify" not in run.parts and "maintenance" not in result.steps:
        return
    seen, node, choices = target.seen, target.node, target.choices
    if node:
        plugin_coming = ("operator" if choices.ascend else "mlu_plugin") in run.parts and choices.switches[
            "device_plugin"
        ]
        plugin_here = bool(target.cluster.running(seen.vendor.PLUGIN) and any(map(node.count, seen.allocatable)))
        expected = choices.switches["device_plugin"] and "verify" in run.parts
        workload = "pod" if (plugin_coming or plugin_here or expected) else ""
    else:
        workload = "container" if choices.runtime_owner == "host" and runtime.engine_of(target) else ""
    if left_undone and not run.verify_only:
        workload = ""
    if workload == "pod" and choices.switches["device_plugin"]:
        for reason in seen.facts["driver"]["untrusted_paths"]:
            needed = (
                "the driver's libraries under folders that only root can write, or the device plugin will not start"
            )
            result.block("driver-path", reason, needed, "correct its owner and mode")
    settled = not workload or (proof.holds(seen, node) and (not node or not proof.offers_wrongly(seen, node)))
    if run.verify_only or "maintenance" in result.steps or not settled:
        summary = f"verify with {seen.vendor.TOOL}" + (f" and a {workload}" if workload else "")
        result.add("verify", summary, workload=workload, read_only=run.verify_only)
