from __future__ import annotations

from functools import partial
from pathlib import PurePosixPath
from typing import Any, ClassVar

from ..module_utils.engines.edit import digest, reconfigure
from ..plugin_utils import engine_config
from ..plugin_utils.action_base import ProvisionAction
from ..plugin_utils.errors import ProvisionError
from ..plugin_utils.model import Json
from ..plugin_utils.observation import RUNTIME_BINARY


class ActionModule(ProvisionAction):
    _supports_check_mode = False
    ARGUMENTS: ClassVar[Json] = {
        "kind": {"type": "str", "required": True},
        "remove": {"type": "bool", "default": False},
    }

    def act(self, **arguments: Any) -> Json:
        settings = self.seen.settings
        facts = self.facts(settings)
        engine = facts["engines"].get(arguments["kind"])
        if not engine:
            raise ProvisionError(f"{arguments['kind']} has stopped since the plan was made. Start it.")
        remove = arguments["remove"]
        edit = (
            engine_config.remove_ascend_runtime(engine)
            if remove
            else engine_config.add_ascend_runtime(engine, RUNTIME_BINARY)
        )
        settled = "engine" not in facts["owned"] if remove else engine_config.has_ascend_runtime(engine, RUNTIME_BINARY)
        if settled and (remove or not facts["engine_edit_unfinished"]):
            return {}
        old = engine["text"] if edit.path == engine["path"] else engine["templates"].get(PurePosixPath(edit.path).name)
        request = {
            "remove": remove,
            "path": edit.path,
            "text": edit.text,
            "preview": edit.preview,
            "replaces": digest(old),
        }
        timeout = settings.engine_timeout
        self.link.call(partial(reconfigure, kind=engine["kind"], edit=request, timeout=timeout), 6 * timeout, "engine")
        return {"changed": True}
