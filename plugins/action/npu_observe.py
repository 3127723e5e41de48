from __future__ import annotations

from typing import Any, ClassVar

from ..plugin_utils.action_base import ProvisionAction, as_problems
from ..plugin_utils.errors import ProvisionError
from ..plugin_utils.model import Json
from ..plugin_utils.observation import Unobserved
from ..plugin_utils.releases import Catalog


class ActionModule(ProvisionAction):
    ARGUMENTS: ClassVar[Json] = {"roce": {"type": "bool", "default": False}}

    def act(self, **arguments: Any) -> Json:
        """Never fails: a host that cannot be observed is still planned for, and has its row in the table."""
        try:
            settings = self.read_settings()
            catalog = Catalog.load(settings.releases, settings.releases_config, settings.package_checksums)
            self.observe(settings, catalog, arguments["roce"])
        except ProvisionError as error:
            self.store.put(f"seen {self.host}", Unobserved(self.host, as_problems(error)[0]))
        return {}
