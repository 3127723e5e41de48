from __future__ import annotations

from typing import Any, ClassVar

from ..plugin_utils.action_base import ProvisionAction
from ..plugin_utils.model import Json


class ActionModule(ProvisionAction):
    _supports_check_mode = False
    ARGUMENTS: ClassVar[Json] = {"packages": {"type": "list", "elements": "dict", "required": True}}

    def act(self, **arguments: Any) -> Json:
        packages = [{**item, "source": self._on_node(item)} for item in arguments["packages"]]
        return {"changed": self.call("npu_package", {"packages": packages})["changed"]}

    def _on_node(self, item: Json) -> str:
        if item["kind"] != "controller":
            return str(item["source"])
        # `copy` would hash the file on both sides and write it twice; the module verifies it anyway.
        folder = self._connection._shell.tmpdir or self._make_tmp_path()
        target: str = self._connection._shell.join_path(folder, item["package"])
        self._transfer_file(item["source"], target)
        return target
