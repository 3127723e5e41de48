#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: mlu_mode
short_description: Put a node's Cambricon cards in a mode, and keep it across reboots
description:
  - Takes every card out of its present mode, which destroys its MIM instances, and then sets the wanted one.
  - It does not drain. The C(npuops.provision.mlu_driver) role does.
options:
  smlu:
    description: Turn sMLU on.
    type: bool
    required: true
  profiles:
    description: The profile id of each MIM instance that every card is to have. With none, MIM is off.
    type: list
    elements: int
    required: true
  commands:
    description: The command for each of smlu_on, smlu_off, mim_on, mim_off, mim_create and mim_destroy.
    type: dict
    required: true
  timeout:
    description: Seconds for all of them.
    type: int
    required: true
attributes:
  check_mode:
    description: Can run in check mode.
    support: none
author:
  - The npuops.provision contributors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Turn sMLU on
  npuops.provision.mlu_mode:
    smlu: true
    profiles: []
    commands: "{{ npu_plan_node.steps.mlu_mode.commands }}"
    timeout: 600
"""

RETURN = r"""
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import cambricon_modes
from ..module_utils.entry import finish_exclusively


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "smlu": {"type": "bool", "required": True},
            "profiles": {"type": "list", "elements": "int", "required": True},
            "commands": {"type": "dict", "required": True},
            "timeout": {"type": "int", "required": True},
        }
    )
    finish_exclusively(module, cambricon_modes.apply)


if __name__ == "__main__":
    main()
