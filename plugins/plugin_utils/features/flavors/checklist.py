"""The table and the checklist that flavors.yml ends with."""

from ...apply.summary import table
from ...core.findings import Problem, listing
from ...core.names import Json
from .catalog import Offer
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
            *(f"note: {note}" for note in plan.notes),
            *(changes if check_mode else verdicts),
            *(f"{name}: {problem}" for name, problem in problems.items()),
        ]
    )


def _row(name: str, entry: Offer | Problem, plan: FlavorPlan, trials: dict[str, str]) -> Json:
    if isinstance(entry, Problem):
        status = f"refused: {entry.code}" if name in plan.refused else entry.code
        return dict.fromkeys(COLUMNS, "") | {"flavor": name, "status": status}
    tenants = (tenant if quota is None else f"{tenant}={quota}" for tenant, quota in entry.tenants.items())
    return {
        **entry.resources,
        "flavor": name,
        "resource": entry.resource,
        "cards": entry.cards,
        "tenants": listing(tenants, 4),
        "status": "not published" if plan.blocked else trials.get(name, "validated"),
    }
