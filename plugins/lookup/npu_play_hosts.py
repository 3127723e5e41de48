# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""An older controller must be able to load this file, so it uses no new syntax and imports nothing of ours."""

from __future__ import annotations

DOCUMENTATION = """
name: npu_play_hosts
short_description: "Private: a play's host pattern, which must match a host"
description: Ansible only warns of a play that has no host, and the run then succeeds.
author:
  - The npuops.provision contributors (!UNKNOWN)
options:
  _terms:
    description: The pattern. It is returned as it is.
    required: true
"""

from typing import Any

from ansible import context
from ansible.errors import AnsibleError
from ansible.inventory.manager import InventoryManager
from ansible.plugins.lookup import LookupBase

LISTS_ONLY = ("syntax", "listhosts", "listtasks", "listtags")


class LookupModule(LookupBase):
    def run(self, terms: list[Any], variables: dict[str, Any] | None = None, **_: Any) -> list[Any]:
        if any(context.CLIARGS.get(option) for option in LISTS_ONLY):
            return terms
        known = variables or {}
        inventory, limit = InventoryManager(self._loader, parse=False), known.get("ansible_limit")
        for group, hosts in known["groups"].items():
            inventory.add_group(group)
            for host in hosts:
                inventory.add_host(host, group=group)
        inventory.subset(limit or None)
        if not inventory.get_hosts(terms[0]):
            within = f" within --limit {limit}" if limit else ""
            raise AnsibleError(
                f"[no-hosts] No host matches {terms[0]}{within}. Check the inventory, npu_hosts and --limit."
            )
        return terms
