from __future__ import annotations

from pathlib import Path, PurePosixPath
from typing import Any

from ..plugin_utils import systems
from ..plugin_utils.action_base import ProvisionAction
from ..plugin_utils.bundle import manifest
from ..plugin_utils.errors import InputError
from ..plugin_utils.model import Failure, Json

FOLDER = "/var/lib/npuops-mirror"


class ActionModule(ProvisionAction):
    def act(self, **_: Any) -> Json:
        settings = self.read_settings()
        if settings.mirror_state == "absent":
            return {"folder": FOLDER, "present": False}
        bundle = settings.fleet.bundle
        if not bundle:
            raise InputError("Name the bundle in npu_bundle")
        held = manifest.load(bundle)
        wanted = {Path(name).name: entry for name, entry in held.files.items() if name.startswith("packages/")}
        state = self.call("npu_mirror", {"folder": FOLDER})
        absent = [name for name, entry in wanted.items() if state["files"].get(name) != entry["sha256"]]
        if absent and (problems := manifest.damage(bundle, held)):
            raise Failure(*problems)
        for name in [] if self._task.check_mode else absent:
            # One at a time, so that the host's temporary folder never holds more than one.
            arrival = {
                "package": name,
                "sha256": wanted[name]["sha256"],
                "source": self.push(f"{bundle}/packages/{name}"),
            }
            self.call("npu_mirror", {"folder": FOLDER, "arrival": arrival})
        archive = held.os_packages.get(systems.key(state))
        return {
            "changed": bool(absent),
            "folder": FOLDER,
            "present": True,
            "port": settings.mirror_port,
            "nginx": state["nginx"],
            "route": settings.route,
            "archive": {"source": f"{FOLDER}/{PurePosixPath(archive).name}", "sha256": held.files[archive]["sha256"]}
            if archive
            else {},
        }
