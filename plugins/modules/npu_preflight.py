#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: npu_preflight
short_description: Check that the packages of a draft plan can be had
description:
  - Rehearses the OS package transaction, and reads each vendor package to its end to compare its sha256.
  - When nothing else blocks the node, a download is kept in the node's package cache, so that it crosses the
    network once.
  - It works from the plan that the C(npuops.provision.npu_plan) role made earlier in the run. Its action fills in
    the options.
options:
  os_packages:
    description: OS packages to rehearse.
    type: list
    elements: str
    default: []
  packages:
    description: Vendor packages, each with C(package), C(sha256) and C(source).
    type: list
    elements: dict
    default: []
  keep:
    description: Keep the downloads if every check passes.
    type: bool
    default: false
attributes:
  check_mode:
    description: Can run in check mode.
    support: full
author:
  - The npuops.provision contributors
"""

EXAMPLES = r"""
- name: Check the packages
  npuops.provision.npu_preflight:
"""

RETURN = r"""
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import os_packages, package_store
from ..module_utils.entry import finish
from ..module_utils.host import Json


def look(names: list[str], packages: list[Json], keep: bool) -> Json:
    rehearsal = os_packages.rehearse(names) if names else {}
    # The planner can often do without dkms.
    hopeful = not (set(rehearsal.get("missing", [])) - {"dkms"} or rehearsal.get("error") or rehearsal.get("kernels"))
    downloads = [item for item in packages if keep and hopeful and "://" in item["source"]]
    sources = {item["source"]: package_store.probe(item["source"]) for item in packages if item not in downloads}
    sources.update(package_store.fetch_all(downloads) if downloads else {})
    return {"changed": any("kept" in item for item in sources.values()), "os_packages": rehearsal, "sources": sources}


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "os_packages": {"type": "list", "elements": "str", "default": []},
            "packages": {"type": "list", "elements": "dict", "default": []},
            "keep": {"type": "bool", "default": False},
        },
        supports_check_mode=True,
    )
    params = module.params
    finish(module, lambda: look(params["os_packages"], params["packages"], params["keep"] and not module.check_mode))


if __name__ == "__main__":
    main()
