from __future__ import annotations

from contextlib import suppress
from typing import Any, ClassVar

from ..plugin_utils import inputs
from ..plugin_utils.action_base import ProvisionAction, as_problems
from ..plugin_utils.bundle import use
from ..plugin_utils.errors import InputError, ProvisionError, require
from ..plugin_utils.model import Json
from ..plugin_utils.observation import Unobserved
from ..plugin_utils.plan.context import SCOPES
from ..plugin_utils.releases import Catalog
from ..plugin_utils.settings import Settings

# Ansible imports this before it forks, so the tables are read once and not once for each host.
inputs.specs()
Catalog.load()
with suppress(ProvisionError):
    require("tomlkit")


class ActionModule(ProvisionAction):
    ARGUMENTS: ClassVar[Json] = {
        "roce": {"type": "bool", "default": False},
        "entry": {"type": "str", "choices": sorted(SCOPES), "default": "site"},
    }

    def act(self, **arguments: Any) -> Json:
        """Never fails: a host that cannot be observed is still planned for, and has its row in the table."""
        if (left_out := self.left_out_by_tags(arguments["entry"])) and left_out == SCOPES[arguments["entry"]]:
            return {}
        try:
            settings = self.read_settings()
            self.observe(
                *use.applied(settings, self._mirror_address(settings)), self.facts(settings, arguments["roce"])
            )
        except ProvisionError as error:
            self.store.put(f"seen {self.host}", Unobserved(self.host, as_problems(error)[0]))
        return {}

    def _mirror_address(self, settings: Settings) -> str:
        host = settings.mirror_host
        if not host or settings.mirror_address:
            return settings.mirror_address * bool(host)
        if host not in self.variables["hostvars"]:
            raise InputError(f"npu_mirror_host: {host} is not in the inventory; in a job slice, set npu_mirror_address")
        return str(self.variables["hostvars"][host].get("ansible_host", host))
