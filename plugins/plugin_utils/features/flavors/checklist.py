"""The table and the checklist that flavors.yml ends with."""

from __future__ import annotations

from ..model import Json, Problem, listing
from ..summary import table
from .objects import identity
from .plan import FlavorPlan

COLUMNS = ("flavor", "resource", "cards", "cpu", "memory", "tenants", "status")


def checks(plan: FlavorPlan, trials: dict[str, str]) -> dict[str, bool]:
    """`trials` has the outcome for each flavor that needed a validation pod."""
    validated = all(outcome == "validated" for outcome in trials.values())
    return {
        "Every flavor is selectable": not plan.refused and validated,
        "Resource keys match what the Nodes report": all(
            problem.code != "resource-key" for problem in plan.refused.values()
        ),
        "Validation passed, smallest flavor first": validated and not plan.blocked,
    }


def words(plan: FlavorPlan, trials: dict[str, str], problems: dict[str, Problem], check_mode: bool) -> str:
    rows = [_row(name, entry, plan, trials) for name, entry in plan.catalog.items()]
    verdicts = [
        f"{number}. {name}: {'PASS' if passed else 'FAIL'}"
        for number, (name, passed) in enumerate(checks(plan, trials).items(), 1)
    ]
    changes = [
        f"{verb} {listing(('/'.join(filter(None, identity(item))) for item in items), 20)}"
        for verb, items in (("would write", plan.write), ("would withdraw", plan.withdraw))
        if items
    ]
    return "\n".join(
        [
            table(rows, COLUMNS),
            *(changes if check_mode else verdicts),
            *(f"{name}: {problem}" for name, problem in problems.items()),
        ]
    )


def _row(name: str, entry: Json, plan: FlavorPlan, trials: dict[str, str]) -> Json:
    absent = entry.get("absent", {}).get("code")
    offered = "not published" if plan.blocked else trials.get(name, "validated")
    tenants = (tenant if quota is None else f"{tenant}={quota}" for tenant, quota in entry.get("tenants", {}).items())
    return {
        **dict.fromkeys(COLUMNS, ""),
        **entry,
        **entry.get("resources", {}),
        "flavor": name,
        "tenants": listing(tenants, 4),
        "status": f"refused: {absent}" if name in plan.refused else absent or offered,
    }
