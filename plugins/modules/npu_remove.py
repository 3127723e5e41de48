#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: npu_remove
short_description: Remove the driver, or the rest of what provisioning put on a node
description:
  - It neither drains nor reboots. The C(npuops.provision.npu_uninstall) role does.
options:
  what:
    description: V(driver) runs the vendor's uninstallers. V(rest) removes the runtime, MindIO, packages and records.
    type: str
    required: true
    choices: [driver, rest]
  paths:
    description: Further files to remove with the rest.
    type: list
    elements: str
    default: []
  timeout:
    description: Seconds for each uninstaller.
    type: int
    default: 1800
  job:
    description: A name under which to run detached, as for C(npuops.provision.npu_install).
    type: str
  observe:
    description: Options of C(npuops.provision.npu_facts), to return the node's state without its driver as C(npu).
    type: dict
attributes:
  check_mode:
    description: Can run in check mode.
    support: none
author:
  - The npuops.provision contributors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Remove the driver
  npuops.provision.npu_remove:
    what: driver
"""

RETURN = r"""
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import driver_install, observation, removal
from ..module_utils.entry import finish_as_job
from ..module_utils.host import Json


def remove(request: Json) -> Json:
    if request["what"] == "driver":
        result = {"changed": driver_install.remove(request["timeout"])}
        return {**result, "npu": observation.observe(request["observe"])} if request["observe"] else result
    return {"changed": removal.remove_the_rest(request["paths"])}


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "what": {"type": "str", "required": True, "choices": ["driver", "rest"]},
            "paths": {"type": "list", "elements": "str", "default": []},
            "timeout": {"type": "int", "default": 1800},
            "job": {"type": "str"},
            "observe": {"type": "dict"},
        }
    )
    finish_as_job(module, remove)


if __name__ == "__main__":
    main()
