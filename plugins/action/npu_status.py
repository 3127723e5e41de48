from __future__ import annotations

from typing import Any, ClassVar

from ..plugin_utils import summary
from ..plugin_utils.action_base import ProvisionAction, show
from ..plugin_utils.model import Json, Problem


class ActionModule(ProvisionAction):
    ARGUMENTS: ClassVar[Json] = {
        "announce": {"type": "bool", "default": False},
        "rescued": {"type": "str", "choices": ["node", "fleet"]},
        "require": {"type": "str", "choices": ["preflight", "success"]},
    }

    def act(self, **arguments: Any) -> Json:
        if arguments["rescued"]:
            self._keep_failure(arguments["rescued"] == "fleet")
        progress, fleet, check_mode = self.progress, self.fleet, self._task.check_mode
        view = progress.view() | {"fleet_failed": bool(fleet.problems)}
        if fleet.problems:
            view |= {"steps": {}, "preparations": []}
        if arguments["announce"]:
            show(summary.describe_host(self.host, progress.plan, self.seen.cards if progress.has_card else None))
            view["changed"] = check_mode and bool(view["steps"])
        problems = (
            summary.outcome(progress, fleet, check_mode)[1]
            if arguments["require"] == "success"
            else progress.all_problems
        )
        if progress.has_card or not fleet.card_count:
            problems = fleet.plan.problems + fleet.problems + [item for item in problems if item.code != "cluster"]
        if arguments["require"] and problems:
            return {**view, "failed": True, "msg": "\n".join(map(str, problems))}
        return view

    def _keep_failure(self, for_fleet: bool) -> None:
        """Our own actions have recorded theirs; this is for the standard modules."""
        if self.store.get("fleet" if for_fleet else f"run {self.host}").problems:
            return
        result = self.variables["ansible_failed_result"]
        failed = next(
            (item for item in result.get("results") or [] if isinstance(item, dict) and item.get("failed")), result
        )
        said = " ".join(str(failed.get(key) or "").strip() for key in ("msg", "stderr")).strip().rstrip(".")
        found = f"the task '{self.variables['ansible_failed_task']['name']}' failed: {said}"
        self.record(
            [Problem("task", found, "it to succeed", "put that right and run again; the run resumes")], for_fleet
        )
