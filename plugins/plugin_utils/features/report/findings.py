"""Turns the plan that site.yml would follow into the report's data."""

from __future__ import annotations

import shlex
from collections import Counter
from functools import cache

from .. import datafile, driver_status, proof, versions
from ..cluster.state import Cluster, Node
from ..flavors.placement import Usage
from ..model import Json, Plan, Problem, listing
from ..observation import Observation
from ..plan import cluster as cluster_side
from ..plan import labels, reboot
from ..plan.fleet import CLUSTER_BLOCKED
from ..run_store import FleetRun, NodeRun

FORMAT = 1
# Worst first.
STATUSES = ("unreachable", "failing", "drift", "ready", "skipped", "no card")
DRIFT = {"drift", "driver-version", "runtime-version", "firmware-version", "reboot-pending", "no-driver"}
NO_CARD: Json = {
    **dict.fromkeys(("product", "driver", "wanted_driver", "firmware", "runtime", "kernel", "resource"), ""),
    **dict.fromkeys(("chip_count", "allocatable", "in_use")),
    "reboot_pending": False,
    "chips": [],
}


def node_row(progress: NodeRun, seen: Observation | None, node: Node | None, usage: Usage) -> Json:
    problems = [item for item in progress.plan.problems if item != CLUSTER_BLOCKED]
    notes, cards = list(progress.plan.notes), NO_CARD
    if seen and seen.hardware:
        cards = _cards(seen, node, usage, _wanted_driver(progress, seen))
        if not progress.plan.skipped:
            problems += _judge(seen, node, cards["wanted_driver"])
            # A missing driver or a pending reboot already says that there is work to do.
            problems += [] if DRIFT & {item.code for item in problems} else _drift(progress.plan)
            notes += ["no pod has used the cards since this boot or version; verify.yml would"] * (
                "verify" in progress.plan.steps and not problems
            )
    codes = {item.code for item in problems}
    applies = (
        "unreachable" in codes,
        codes - DRIFT,
        codes,
        progress.has_card and not progress.plan.skipped,
        progress.plan.skipped,
        True,
    )
    return {
        "host": progress.host,
        "node": progress.node,
        "status": next(status for status, holds in zip(STATUSES, applies, strict=True) if holds),
        **cards,
        "cordoned": bool(node and node.cordoned),
        "problems": [_with_remedy(item, progress.host, progress.node) for item in dict.fromkeys(problems)],
        "notes": notes,
    }


def _wanted_driver(progress: NodeRun, seen: Observation) -> str:
    asked = seen.settings.driver_version
    release = seen.catalog.find(seen.cards.chip, seen.facts["arch"], asked) if asked else None
    return release.version if release else asked or progress.plan.version


def _cards(seen: Observation, node: Node | None, usage: Usage, wanted: str) -> Json:
    status, resource = seen.driver, next(iter(seen.allocatable))
    chips = [
        {"name": "NPU {npu_id} chip {chip_id}".format_map(chip), "health": chip["health"]} for chip in status.chips
    ]
    absent = {"name": "not listed", "health": "Missing" if status.state == "working" else "Unknown"}
    return {
        "product": seen.cards.product,
        "driver": status.running or status.installed,
        "wanted_driver": wanted,
        "firmware": status.firmware,
        "runtime": seen.facts["runtime_version"],
        "kernel": seen.facts["kernel"]["running"],
        "resource": resource,
        "chip_count": seen.cards.chip_count,
        "allocatable": node.count(resource) if node else None,
        "in_use": int(usage.amounts[resource]) if node else len(status.busy_chips),
        "reboot_pending": bool(reboot.must_reboot(seen, node)),
        "chips": chips + [absent] * (seen.cards.chip_count - len(chips)),
    }


def _judge(seen: Observation, node: Node | None, wanted: str) -> list[Problem]:
    """What verifying would find, short of a pod."""
    status, runtime, asked = seen.driver, seen.facts["runtime_version"], seen.settings.runtime_version
    problems = driver_status.problems(status, seen.cards, wanted)
    if status.state == "working":
        problems += driver_status.firmware_problems(status)
    if runtime and asked and not versions.same(runtime, asked):
        problems.append(Problem("runtime-version", f"runtime {runtime} is installed", asked, "run upgrade.yml"))
    if not node:
        return problems
    if not node.ready:
        problems.append(Problem("kubelet", "the Node is not Ready", "it Ready", "check the kubelet and its engine"))
    if claim := node.record("maintenance"):
        found = f"the Node is in maintenance: {claim.get('failure') or 'it has not finished'}"
        problems.append(Problem("maintenance", found, "it verified and back in service", "mend that, and run site.yml"))
    elif status.state == "working" and node.record("proof") and (wrong := proof.offers_wrongly(seen, node)):
        needed = ", ".join(f"{amount} {key}" for key, amount in seen.allocatable.items())
        problems.append(
            Problem("allocatable", f"{', '.join(wrong)} allocatable", needed, "read the device plugin's log")
        )
    return problems


def _drift(plan: Plan) -> list[Problem]:
    steps = [step.summary for name, step in plan.steps.items() if name not in ("verify", "confirm")]
    return [Problem("drift", f"site.yml would {'; '.join(steps)}", "nothing to do", "run site.yml")] if steps else []


def cluster_row(fleet: FleetRun, cluster: Cluster, rows: list[Json], working: bool) -> Json:
    """`working` says that some Ascend node should be running the cluster's components."""
    problems = fleet.plan.problems + _drift(fleet.plan)
    if fleet.choices and cluster.namespaces and working:
        problems += cluster_side.health(fleet.choices, cluster, has_cards=True)
    known = {row["node"] for row in rows}
    others = [name for name, node in cluster.nodes.items() if labels.has_card(node) and name not in known]
    notes = [f"Nodes with cards that no host of this run matched: {listing(others, 20)}"] * bool(others)
    return {
        "delivery": fleet.choices.settings.operator_delivery if fleet.choices else "",
        "problems": [_with_remedy(item, "all", "") for item in dict.fromkeys(problems)],
        "notes": [note for note in fleet.plan.notes if not note.startswith("order:")] + notes,
    }


def whole(rows: list[Json], cluster: Json, time: str) -> Json:
    statuses = Counter(row["status"] for row in rows)
    whole_cards = [row for row in rows if row["allocatable"] is not None and "." not in row["resource"].split("/")[1]]
    return {
        "format": FORMAT,
        "time": time,
        "ok": not cluster["problems"] and not any(row["problems"] for row in rows),
        "totals": {
            "hosts": {status: statuses[status] for status in STATUSES},
            "chips": sum(len(row["chips"]) for row in rows),
            "healthy_chips": sum(chip["health"] in driver_status.USABLE for row in rows for chip in row["chips"]),
            # Shares and slices are in other units, so only whole cards are added up.
            "allocatable": sum(row["allocatable"] for row in whole_cards),
            "in_use": sum(row["in_use"] for row in whole_cards),
            "pending_reboots": sum(row["reboot_pending"] for row in rows),
        },
        "cluster": cluster,
        "nodes": sorted(rows, key=lambda row: STATUSES.index(row["status"])),
    }


@cache
def _remedies() -> dict[str, Json]:
    return {code: entry for entry in datafile.load("remedies") for code in entry["codes"]}


def _with_remedy(problem: Problem, host: str, node: str) -> Json:
    remedy = _remedies().get(problem.code, _remedies()["other"])
    command = remedy["command"].format(host=shlex.quote(host), node=shlex.quote(node or host))
    return {**vars(problem), "cause": remedy["cause"], "command": command.removesuffix(" --limit all")}
