from typing import Any, ClassVar

from ..plugin_utils.adapter.action import ProvisionAction, show
from ..plugin_utils.core.names import Json
from ..plugin_utils.features.bundle import builder, images, mirror


class ActionModule(ProvisionAction):
    ARGUMENTS: ClassVar[Json] = {"do": {"type": "str", "choices": ["download", "images", "mirror"], "required": True}}

    def act(self, **arguments: Any) -> Json:
        settings = self.read_settings()
        if arguments["do"] == "download":
            return builder.download(settings, self.store.folder, show, self.check_mode)
        if arguments["do"] == "images":
            copied = images.copy_to_registry(settings, show, self.check_mode)
            return {"changed": bool(copied), "copied": copied}
        return mirror.set_up(settings, self.link, self.check_mode)
