from __future__ import annotations

from typing import Any

from ..plugin_utils.action_base import ProvisionAction, as_problems
from ..plugin_utils.errors import InputError, ProvisionError
from ..plugin_utils.model import Json, Problem
from ..plugin_utils.observation import Unobserved
from ..plugin_utils.releases import Catalog


class ActionModule(ProvisionAction):
    def act(self, **_: Any) -> Json:
        """Never fails: a host that cannot be observed is still planned for, and has its row in the table."""
        try:
            settings = self.read_settings()
            self.observe(
                settings, Catalog.load(settings.releases, settings.releases_config, settings.package_checksums)
            )
        except InputError as error:
            problem = Problem(
                "input", str(error).rstrip("."), "valid variables", "correct the inventory or the extra vars"
            )
            self.store.put(f"seen {self.host}", Unobserved(self.host, problem))
        except ProvisionError as error:
            self.store.put(f"seen {self.host}", Unobserved(self.host, as_problems(error)[0]))
        return {}
