"""Joins the parts into one node's plan."""

from __future__ import annotations

from dataclasses import dataclass, field

from .. import proof
from ..model import Plan
from . import driver, labels, packages, prereqs, runtime
from .context import Part, Run, Target
from .labels import Marks

# The steps that need the node cordoned and drained.
DISRUPTIVE = {"driver", "operator_driver", "runtime", "reboot"}


@dataclass
class NodePlan(Plan):
    version: str = ""
    marks: Marks = field(default_factory=Marks)
    gate: Marks = field(default_factory=Marks)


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
    installing = result.steps.keys() & {"driver", "operator_driver", "reboot"}
    if not installing and (run.verify_only or not (parts["driver"].steps or parts["reboot"].steps)):
        result.merge(driver.check_health(target))
    left_undone = {step for name, part in parts.items() if name not in mine for step in part.steps} & DISRUPTIVE
    _maintenance(target, run, result)
    _labels(target, run, result, bool(left_undone))
    _verification(target, run, result, bool(left_undone))
    return result


def _host_parts(target: Target) -> dict[str, Part]:
    parts = {"mindio": runtime.plan_mindio(target), "driver": driver.plan(target), "runtime": runtime.plan(target)}
    parts["reboot"] = driver.plan_reboot(target, installing=bool(parts["driver"].steps))
    return {"prereqs": prereqs.plan(target, {step for part in parts.values() for step in part.steps}), **parts}


def _maintenance(target: Target, run: Run, result: NodePlan) -> None:
    if (
        "reboot" in result.steps
        and target.seen.driver.state == "bare"
        and not result.steps.keys() & {"driver", "operator_driver"}
    ):
        del result.steps["reboot"]
    resuming = bool(target.node and target.node.record("maintenance") and "reboot" in run.parts)
    if not resuming and not result.steps.keys() & DISRUPTIVE:
        return
    if not target.node and target.seen.facts["kubelet"]:
        fix = "set npu_operator_delivery to the way that this cluster gets its components"
        result.block(
            "kubelet", "a kubelet runs here, and npu_operator_delivery is none", "a cluster to drain it through", fix
        )
    drain = "cordon and drain" if target.node else "wait until nothing holds a card"
    later = {name: result.steps.pop(name) for name in list(result.steps) if name in DISRUPTIVE}
    result.add("maintenance", "resume the interrupted maintenance" if resuming else drain, resuming=resuming)
    result.steps |= later


def _labels(target: Target, run: Run, result: NodePlan, left_undone: bool) -> None:
    scratch = Plan()
    marks, gate = labels.plan(target, scratch)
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
        plugin_coming = "operator" in run.parts and choices.switches["device_plugin"]
        plugin_here = bool(target.cluster.running("device_plugin") and node.count(seen.cards.resource))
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
    settled = not workload or (
        proof.holds(seen, node) and (not node or node.count(seen.cards.resource) == seen.cards.chip_count)
    )
    if run.verify_only or "maintenance" in result.steps or not settled:
        summary = "verify with npu-smi" + (f" and a {workload}" if workload else "")
        result.add("verify", summary, workload=workload, read_only=run.verify_only)
