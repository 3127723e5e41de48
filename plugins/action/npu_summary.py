from __future__ import annotations

from typing import Any

from ..plugin_utils import summary
from ..plugin_utils.action_base import ProvisionAction, show
from ..plugin_utils.model import Json
from ..plugin_utils.observation import Observation


class ActionModule(ProvisionAction):
    FOR_FLEET = True

    def act(self, **_: Any) -> Json:
        fleet, rows = self.fleet, []
        for host in fleet.hosts:
            seen = self.store.get(f"seen {host}")
            observed = seen if isinstance(seen, Observation) else None
            rows.append(summary.row(self.store.get(f"run {host}"), observed, fleet, self._task.check_mode))
        problems = fleet.plan.problems + fleet.problems
        show("\n".join([summary.table(rows), *(f"cluster: {problem}" for problem in problems)]))
        choices = fleet.choices
        ok = not problems and all(row["status"] in summary.GOOD for row in rows)
        return {
            "ok": ok,
            "summary": {
                "ok": ok,
                "delivery": choices.settings.operator_delivery if choices else "",
                "driver_owner": choices.driver_owner if choices else "",
                "steps": [step.summary for plan in (fleet.plan, fleet.afterwards) for step in plan.steps.values()],
                "problems": [vars(problem) for problem in problems],
                "nodes": {row["host"]: row for row in rows},
            },
        }
