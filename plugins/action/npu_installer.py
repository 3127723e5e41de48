from __future__ import annotations

import time
import uuid
from typing import Any, ClassVar

from ..plugin_utils import observation
from ..plugin_utils.action_base import ProvisionAction, show
from ..plugin_utils.model import Failure, Json, Problem

# A connection may be lost while the cards reset; the job goes on, and is asked after again.
RECONNECT_TRIES = 5
RECONNECT_SECONDS = 2


class ActionModule(ProvisionAction):
    _supports_check_mode = False
    ARGUMENTS: ClassVar[Json] = {"remove": {"type": "bool", "default": False}}

    def act(self, **arguments: Any) -> Json:
        steps = self.progress.plan.arguments()
        if arguments["remove"]:
            request = {"what": "driver", "timeout": steps["remove_driver"]["timeout"]}
            return {"changed": self._run_detached("npu_remove", request)["changed"]}
        # Both ride along, as each would otherwise take a call of its own.
        extras = {"accounts": steps.get("accounts"), "observe": observation.facts_request(self.seen.settings)}
        result = self._run_detached("npu_install", steps["driver"] | extras)
        self.observe_again(result["npu"])
        return {"changed": result["changed"], "installed": result["installed"]}

    def _run_detached(self, module: str, arguments: Json) -> Json:
        request = arguments | {"job": uuid.uuid4().hex}
        # The job has its own time limit, and may first have to wait as long for that of an earlier run.
        started, limit = time.monotonic(), 2 * arguments["timeout"] + 60
        while (result := self._ask(module, request)).get("running"):
            if time.monotonic() - started > limit:
                found = f"the installer still runs after {limit} s"
                raise Failure(Problem("task", found, "it done", "look at the node, and run again; the run resumes"))
            show(f"{self.host}: waiting for the installer ({time.monotonic() - started:.0f} s)")
        return result

    def _ask(self, module: str, request: Json, tries: int = RECONNECT_TRIES) -> Json:
        try:
            return self.call(module, request, secret=True, code="task")
        except Failure as failure:
            if failure.problems[0].code != "unreachable" or not tries:
                raise
        time.sleep(RECONNECT_SECONDS)
        return self._ask(module, request, tries - 1)
