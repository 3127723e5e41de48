from __future__ import annotations

from dataclasses import replace
from typing import Any

from ..plugin_utils.action_base import ProvisionAction, show
from ..plugin_utils.maintenance.ledger import announce
from ..plugin_utils.model import Json


class ActionModule(ProvisionAction):
    _supports_check_mode = False

    def act(self, **_: Any) -> Json:
        progress, plan = self.progress, self.progress.plan
        if not plan.undo or progress.pending or not progress.touched:
            return {"possible": False}
        # Counted now, so that no other node starts on a release that is being taken back.
        self.count_failure()
        progress.undone_version = plan.version
        version = plan.undo["driver"].arguments["version"] if "driver" in plan.undo else plan.version
        steps = {
            name: step for name, step in plan.steps.items() if name in ("maintenance", "mlu_mode", "reboot", "verify")
        }
        progress.plan = replace(plan, steps=steps | plan.undo, undo={}, version=version)
        progress.undone_for, progress.problems = progress.problems, []
        self.save_progress()
        summary = ", and ".join(step.summary for step in plan.undo.values())
        show(f"{self.host}: rolling back: {summary}")
        if progress.node:
            announce(self.kube, progress.node, "RollingBack", f"{summary}: {progress.undone_for[0]}", warning=True)
        return {"possible": True}
