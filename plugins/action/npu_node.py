import json
from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar

from ..plugin_utils.adapter import api_server
from ..plugin_utils.adapter.action import ProvisionAction, show
from ..plugin_utils.adapter.file_store import FileStore
from ..plugin_utils.apply import planning, summary
from ..plugin_utils.apply.maintenance import change_and_verify
from ..plugin_utils.apply.runner import carry_out
from ..plugin_utils.apply.store import FLEET
from ..plugin_utils.core.names import Json
from ..plugin_utils.core.steps import Phase
from ..plugin_utils.host.node_plan import Progress
from ..plugin_utils.host.work import Work

# Ansible imports this before it forks, and only when the plan has been made.
if (planned := FileStore().get(FLEET)) and planned.has_cluster:
    api_server.preload()


class ActionModule(ProvisionAction):
    ARGUMENTS: ClassVar[Json] = {
        "do": {
            "type": "str",
            "choices": ["preflight", "prepare", "change", "require_plan", "require_success"],
            "required": True,
        }
    }

    def act(self, **arguments: Any) -> Json:
        """Only the last two fail the task, so that a host with a problem still has its row in the table."""
        match arguments["do"]:
            case "preflight":
                return {"changed": planning.ask_node(self.session, self.host, self.link)}
            case "prepare" | "change" if self.check_mode:
                progress = self.session.progress(self.host)
                return {"changed": arguments["do"] == "prepare" and bool(progress.plan.during(*Phase))}
            case "prepare":
                return self._work(lambda work: carry_out(work, Phase.PREPARE))
            case "change":
                return self._work(partial(change_and_verify, self.session))
        progress = self.session.progress(self.host)
        problems = summary.reasons_to_fail(progress, self.session.fleet, finished=arguments["do"] == "require_success")
        if problems:
            return {"failed": True, "msg": "\n".join(map(str, problems))}
        return _view(progress) if arguments["do"] == "require_plan" else {}

    def _work(self, do: Callable[[Work], object]) -> Json:
        seen, progress = self.session.observation(self.host), self.session.progress(self.host)
        if (
            not seen
            or not progress.plan.steps
            or progress.all_problems
            or progress.verdict
            or self.session.fleet.all_problems
        ):
            return {}
        with self.session.working_on(seen, self.connection) as work:
            do(work)
        for problem in work.progress.problems[:1]:
            show(f"{self.host}: stopped ({problem.code})")
        return {"changed": work.changed} | ({"diff": work.diffs} if self._task.diff else {})


def _view(progress: Progress) -> Json:
    """What a user's own tasks see, as npu_plan_node."""
    return {
        "node": progress.node_name,
        "has_card": bool(progress.vendor),
        "version": progress.plan.version,
        "steps": json.loads(json.dumps(progress.plan.arguments())),
        "notes": progress.plan.notes,
    }
