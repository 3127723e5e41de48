"""Words a plan, and the table that ends a run."""

from __future__ import annotations

from .chips import Hardware
from .model import Json, Plan, Problem
from .observation import Observation
from .run_store import FleetRun, NodeRun

GOOD = ("ready", "busy", "no card", "planned", "done", "skipped", "removed")
COLUMNS = ("host", "node", "product", "chips", "driver", "firmware", "allocatable", "status", "detail")
LOST = Problem(
    "unfinished", "the host dropped out before it was verified", "a connection", "check the host, and run again"
)
HALTED = Problem("cluster", "the cluster's side failed first", "it to work", "see the cluster's problem")


def describe(title: str, plan: Plan) -> str:
    lines = [f"  BLOCKED {problem}" for problem in plan.problems]
    lines += [f"  {number}. {step.summary}" for number, step in enumerate(plan.steps.values(), 1) if not plan.problems]
    notes = [f"  note: {note}" for note in plan.notes]
    return "\n".join([f"{title}:" if lines else f"{title}: nothing to do", *lines, *notes])


def describe_host(host: str, plan: Plan, cards: Hardware | None) -> str:
    hardware = (
        f" ({cards.product}, {cards.chip_count} chips)" if cards else "" if plan.problems else " (no supported card)"
    )
    return describe(f"Plan for {host}{hardware}", plan)


def outcome(progress: NodeRun, fleet: FleetRun, check_mode: bool) -> tuple[str, list[Problem]]:
    problems = progress.all_problems
    if progress.undone_for and progress.verdict:
        return "rolled back", problems
    if problems and problems[0].code == "unreachable":
        return "unreachable", problems
    if problems:
        blocked = progress.plan.problems and not fleet.run.verify_only
        return "blocked" if blocked else "pending" if progress.pending else "failed", problems
    if not progress.has_card:
        return "no card", []
    if progress.plan.skipped:
        return "skipped", []
    if check_mode and progress.plan.steps:
        return "planned", []
    if progress.plan.steps.keys() & {"verify", "forget"} and not progress.verdict:
        return "failed", [HALTED if fleet.problems else LOST]
    if progress.plan.unfinished:
        return "done", []
    return progress.verdict or ("ready" if "verify" in fleet.run.parts else "done"), []


def row(progress: NodeRun, seen: Observation | None, fleet: FleetRun, check_mode: bool) -> Json:
    status, problems = outcome(progress, fleet, check_mode)
    detail = {"busy": "no card is free for a validation pod", "ready": "rebooted" * progress.rebooted}.get(status, "")
    result: Json = {
        **dict.fromkeys(COLUMNS, ""),
        "host": progress.host,
        "node": progress.node,
        "allocatable": progress.allocatable,
        "status": status,
        "detail": ", ".join(dict.fromkeys(problem.code for problem in problems)) or detail,
        "rebooted": progress.rebooted,
        "steps": [step.summary for step in progress.plan.steps.values()],
        "problems": [vars(problem) for problem in problems],
        "notes": progress.plan.notes,
    }
    if seen and seen.hardware:
        group = seen.facts["accounts"]["groups"].get(seen.settings.driver_group, {})
        result |= {
            "chip": seen.cards.chip,
            "product": seen.cards.product,
            "chips": f"{len(seen.driver.chips)}/{seen.cards.chip_count}",
            "driver": seen.driver.running,
            "firmware": seen.driver.firmware,
            "device_gid": group.get("gid"),
        }
    return result


def table(rows: list[Json], columns: tuple[str, ...] = COLUMNS) -> str:
    cells = [[name.upper() for name in columns]]
    cells += [[str(item[name]) if item[name] not in ("", None) else "-" for name in columns] for item in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in cells)
