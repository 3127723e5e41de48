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
            module, request = "npu_remove", {"what": "driver", "timeout": steps["remove_driver"]["timeout"]}
        else:
            module, request = "npu_install", steps["driver"] | {"accounts": steps.get("accounts")}
        # The account and the next observation ride along, as each would otherwise take a call of its own.
        result = self._run_detached(module, request | {"observe": observation.facts_request(self.seen.settings)})
        self.observe_again(result["npu"])
        return {key: result[key] for key in ("changed", "installed") if key in result}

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
