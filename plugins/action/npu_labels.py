from __future__ import annotations

from typing import Any, ClassVar

from ..plugin_utils.action_base import ProvisionAction, preload
from ..plugin_utils.cluster import marking
from ..plugin_utils.model import Json
from ..plugin_utils.plan.labels import Marks

preload()


class ActionModule(ProvisionAction):
    FOR_FLEET = True
    ARGUMENTS: ClassVar[Json] = {
        "gates": {"type": "bool", "default": False},
        "remove_from": {"type": "list", "elements": "str", "default": []},
    }

    def act(self, **arguments: Any) -> Json:
        if self.fleet.problems:
            return {}
        if arguments["remove_from"]:
            for name in () if self._task.check_mode else arguments["remove_from"]:
                marking.forget(self.kube, name)
            return {"changed": True}
        marks: dict[str, Marks] = {} if arguments["gates"] else self.store.get("other marks", {})
        for host in dict.fromkeys([*self.variables["ansible_play_batch"], *self.store.get("idle", [])]):
            progress = self.store.get(f"run {host}")
            # A node with maintenance ahead opens its own gate, when it is ready.
            if not progress or progress.all_problems or (arguments["gates"] and "maintenance" in progress.plan.steps):
                continue
            if own := progress.plan.gate if arguments["gates"] else progress.plan.marks:
                marks[progress.node] = marks.get(progress.node, Marks()) | own
        if marks and not self._task.check_mode:
            known = self.store.get("cluster")[0].nodes | self.store.get("labelled", {})
            self.store.put("labelled", marking.apply(self.kube, marks, known))
        return {"changed": bool(marks), "labelled": sorted(marks)}
