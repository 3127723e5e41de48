from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from ansible.errors import AnsibleError
from ansible.utils.display import Display

from ..plugin_utils import inputs
from ..plugin_utils.action_base import ProvisionAction, as_problems
from ..plugin_utils.errors import InputError, ProvisionError
from ..plugin_utils.model import Json, Problem
from ..plugin_utils.observation import Unobserved
from ..plugin_utils.releases import Catalog


class ActionModule(ProvisionAction):
    def act(self, **_: Any) -> Json:
        """Never fails: a host that cannot be observed is still planned for, and has its row in the table."""
        try:
            settings = inputs.parse(self._our_variables())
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

    def _our_variables(self) -> Json:
        names = [name for name in self.variables if name.lower().startswith("npu_") and not self._is_result(name)]
        _, strangers = inputs.misspellings(names)
        for name in strangers:
            Display().warning(f"{name} is not a variable of npuops.provision, and is ignored")
        return {
            name: self._value(name) if name in inputs.specs() and name not in inputs.SECRETS else None for name in names
        }

    def _is_result(self, name: str) -> bool:
        value = self.variables[name]
        return isinstance(value, Mapping) and "changed" in value

    def _value(self, name: str) -> Any:
        try:
            # JSON sheds Ansible's own string and container types.
            return json.loads(json.dumps(self._templar.template(self.variables[name]), default=str))
        except AnsibleError as error:
            raise InputError(f"{name}: {error}") from error
