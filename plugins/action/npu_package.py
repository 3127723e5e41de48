from __future__ import annotations

from functools import partial
from typing import Any, ClassVar

from ..module_utils.system import package_store
from ..plugin_utils.action_base import ProvisionAction
from ..plugin_utils.host.link import DOWNLOAD_SECONDS
from ..plugin_utils.model import Json


class ActionModule(ProvisionAction):
    _supports_check_mode = False
    ARGUMENTS: ClassVar[Json] = {"packages": {"type": "list", "elements": "dict", "required": True}}

    def act(self, **arguments: Any) -> Json:
        packages = [
            item | {"source": self.connection.push(item["source"])} if item["kind"] == "controller" else item
            for item in arguments["packages"]
        ]
        call = partial(package_store.store_all, packages=packages, route=self.seen.settings.route)
        self.link.call(call, DOWNLOAD_SECONDS, "package")
        return {"changed": True}
