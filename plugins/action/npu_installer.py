from __future__ import annotations

from functools import partial
from typing import Any, ClassVar

from ..module_utils.system import accounts, drivers
from ..plugin_utils import observation
from ..plugin_utils.action_base import ProvisionAction
from ..plugin_utils.model import Json


class ActionModule(ProvisionAction):
    _supports_check_mode = False
    ARGUMENTS: ClassVar[Json] = {"remove": {"type": "bool", "default": False}}

    def act(self, **arguments: Any) -> Json:
        steps, vendor = self.progress.plan.arguments(), self.progress.vendor
        observe = observation.facts_request(self.seen.settings)
        if arguments["remove"]:
            timeout = steps["remove_driver"]["timeout"]
            call = partial(drivers.uninstall, vendor=vendor, timeout=timeout, observe=observe)
        else:
            step, timeout = dict(steps["driver"]), steps["driver"]["timeout"]
            options = {key: step.pop(key) for key in ("install_path", "user", "group", "arguments")}
            call = partial(drivers.install, vendor=vendor, options=options, observe=observe, **step)
        if "accounts" in steps:
            self.link.call(partial(accounts.create, **steps["accounts"]))
        self.observe_again(self.link.run_job(call, 2 * timeout + 10, "the installer"))
        return {"changed": True}
