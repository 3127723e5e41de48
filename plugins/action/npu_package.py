from __future__ import annotations

from typing import Any, ClassVar

from ..plugin_utils.action_base import ProvisionAction
from ..plugin_utils.model import Json


class ActionModule(ProvisionAction):
    _supports_check_mode = False
    ARGUMENTS: ClassVar[Json] = {"packages": {"type": "list", "elements": "dict", "required": True}}

    def act(self, **arguments: Any) -> Json:
        packages = [
            item | {"source": self.push(item["source"])} if item["kind"] == "controller" else item
            for item in arguments["packages"]
        ]
        return {
            "changed": self.call("npu_package", {"packages": packages, "route": self.seen.settings.route})["changed"]
        }
