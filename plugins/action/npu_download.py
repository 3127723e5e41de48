from __future__ import annotations

from typing import Any

from ..module_utils.base import transport
from ..module_utils.base.errors import NodeError
from ..plugin_utils.action_base import ProvisionAction, show
from ..plugin_utils.bundle.builder import Builder
from ..plugin_utils.errors import ProvisionError
from ..plugin_utils.model import Json


class ActionModule(ProvisionAction):
    FOR_FLEET = True

    def act(self, **_: Any) -> Json:
        settings = self.read_settings()
        builder = Builder(settings, self.store.folder, show, pretend=self._task.check_mode)
        try:
            with transport.through(settings.route):
                builder.build()
        except (NodeError, OSError) as error:
            raise ProvisionError(str(error)) from error
        held = builder.manifest
        show(f"{builder.folder} has {len(held.files)} files, and lists {len(held.images)} images")
        summary = {
            "folder": str(builder.folder),
            "files": sorted(held.files),
            "images": list(held.images),
            "added": builder.added,
        }
        return {"changed": bool(builder.added), "summary": summary}
