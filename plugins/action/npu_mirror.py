from functools import partial
from pathlib import Path
from typing import Any

from ..module_utils.system import mirror
from ..plugin_utils import systems
from ..plugin_utils.action_base import ProvisionAction
from ..plugin_utils.bundle import manifest
from ..plugin_utils.errors import InputError
from ..plugin_utils.model import Failure, Json


class ActionModule(ProvisionAction):
    def act(self, **_: Any) -> Json:
        settings, check_mode = self.read_settings(), bool(self._task.check_mode)
        if settings.mirror_state == "absent":
            return self.link.call(partial(mirror.take_down, check_mode=check_mode), code="mirror")
        bundle = settings.fleet.bundle
        if not bundle:
            raise InputError("Name the bundle in npu_bundle")
        held = manifest.load(bundle)
        wanted = {Path(name).name: entry for name, entry in held.files.items() if name.startswith("packages/")}
        state = self.link.call(partial(mirror.look, arrival={}), code="mirror")
        absent = [name for name, entry in wanted.items() if state["files"].get(name) != entry["sha256"]]
        if absent and (problems := manifest.damage(bundle, held)):
            raise Failure(*problems)
        for name in [] if check_mode else absent:
            # One at a time, so that the host's temporary folder never holds more than one.
            source = self.connection.push(f"{bundle}/packages/{name}")
            arrival = {"package": name, "sha256": wanted[name]["sha256"], "source": source}
            self.link.call(partial(mirror.look, arrival=arrival), code="mirror")
        archive = {}
        if name := held.os_packages.get(systems.key(state), ""):
            archive = {"source": str(mirror.FOLDER / Path(name).name), "sha256": held.files[name]["sha256"]}
        timeout = settings.install_timeout
        serve = partial(
            mirror.serve,
            port=settings.mirror_port,
            archive=archive,
            route=settings.route,
            timeout=timeout,
            check_mode=check_mode,
        )
        result = self.link.call(serve, 2 * timeout, "mirror")
        return result | {"changed": result["changed"] or bool(absent)}
