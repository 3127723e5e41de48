from __future__ import annotations

from typing import Any

from ..plugin_utils import awx
from ..plugin_utils.action_base import ProvisionAction
from ..plugin_utils.model import Json


class ActionModule(ProvisionAction):
    FOR_FLEET = True

    def act(self, **_: Any) -> Json:
        return awx.definitions(self.read_settings(only="npu_awx"))
