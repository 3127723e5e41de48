#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: npu_mirror
short_description: Bring a mirror's folder in line with the offline bundle
description:
  - Its action sends each package that the host lacks, and fills in the options.
options:
  folder:
    description: The mirror's folder.
    type: str
    default: /var/lib/npuops-mirror
  arrival:
    description: A package to move there, with C(package), C(sha256) and C(source).
    type: dict
    default: {}
attributes:
  check_mode:
    description: Can run in check mode.
    support: full
author:
  - The npuops.provision contributors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Send the packages
  npuops.provision.npu_mirror:
"""

RETURN = r"""
"""

from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import machine, package_store
from ..module_utils.entry import finish
from ..module_utils.host import Json, which


def look(folder: str, arrival: Json) -> Json:
    files = package_store.shelf(Path(folder), arrival)
    return {"changed": bool(arrival), "files": files, "nginx": which("nginx") or "", **machine.system()}


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "folder": {"type": "str", "default": "/var/lib/npuops-mirror"},
            "arrival": {"type": "dict", "default": {}},
        },
        supports_check_mode=True,
    )
    finish(module, lambda: look(module.params["folder"], {} if module.check_mode else module.params["arrival"]))


if __name__ == "__main__":
    main()
