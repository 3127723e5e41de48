#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: npu_roce
short_description: Set and ping a node's RoCE ports
description:
  - It calls C(hccn_tool), and mends our own keys in C(/etc/hccn.conf), which it backs up first.
  - Its action fills in the options from the plan, and changes no address while a job holds a card.
options:
  step:
    description: For the action. C(read) is for a host outside the run, through C(delegate_to).
    type: str
    choices: [read, set, ping]
  commands:
    description: Calls to make, each with C(device) and C(arguments).
    type: list
    elements: dict
    default: []
  lines:
    description: Values that the file must have, by key.
    type: dict
    default: {}
  pings:
    description: An address to ping, by device id.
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
- name: Set the addresses that differ
  npuops.provision.npu_roce:
    step: set
"""

RETURN = r"""
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import roce
from ..module_utils.entry import finish
from ..module_utils.host import Json, exclusive


def work(params: Json, check_mode: bool) -> Json:
    changed = bool(params["commands"] or params["lines"])
    if changed and not check_mode:
        with exclusive():
            roce.configure(params["commands"], params["lines"])
    return {"changed": changed, "pings": roce.ping(params["pings"])}


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "step": {"type": "str", "choices": ["read", "set", "ping"]},
            "commands": {"type": "list", "elements": "dict", "default": []},
            "lines": {"type": "dict", "default": {}},
            "pings": {"type": "dict", "default": {}},
        },
        supports_check_mode=True,
    )
    finish(module, lambda: work(module.params, module.check_mode))


if __name__ == "__main__":
    main()
