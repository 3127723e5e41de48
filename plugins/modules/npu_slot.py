#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: npu_slot
short_description: Take or give back a node's maintenance slot
description:
  - Taking waits for room in the disruption budget, then cordons and drains the node. Work that an eviction would
    lose makes the node pending.
  - Giving back uncordons a node that we cordoned, if it has verified or nothing was done to it. Any other stays
    cordoned, with the reason on its Node.
  - It works from the plan that the C(npuops.provision.npu_plan) role made earlier in the run.
options:
  state:
    description: Whether to take the slot or give it back.
    type: str
    required: true
    choices: [held, released]
attributes:
  check_mode:
    description: Can run in check mode.
    support: none
author:
  - The npuops.provision contributors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Cordon and drain
  npuops.provision.npu_slot:
    state: held
"""

RETURN = r"""
later:
  description: In a linear play, that another host of the play has to finish first.
  returned: when taking
  type: bool
"""
