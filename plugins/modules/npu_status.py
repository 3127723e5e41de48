#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: npu_status
short_description: Return a host's plan as it stands
description:
  - It works from the plan that the C(npuops.provision.npu_plan) role made earlier in the run.
  - A host that is blocked, has failed or is verified has no steps.
options:
  announce:
    description: Print the plan.
    type: bool
    default: false
  rescued:
    description: In a rescue section, record the failure for this host or for the fleet.
    type: str
    choices: [node, fleet]
  require:
    description: Fail if the host has a blocker or, for V(success), did not end green.
    type: str
    choices: [preflight, success]
attributes:
  check_mode:
    description: Can run in check mode.
    support: full
author:
  - The npuops.provision contributors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Get the plan
  npuops.provision.npu_status:
  register: npu_plan_node
"""

RETURN = r"""
steps:
  description: Each step's arguments, by name.
  returned: always
  type: dict
problems:
  description: Each has C(code), C(found), C(needed) and C(fix).
  returned: always
  type: list
notes:
  description: Remarks that block nothing.
  returned: always
  type: list
node:
  description: The host's Node.
  returned: always
  type: str
has_card:
  description: Whether it has a supported card.
  returned: always
  type: bool
fleet_failed:
  description: Whether a step for the whole fleet has failed, so that no host goes on.
  returned: always
  type: bool
procedure:
  description: Which order of steps its maintenance takes, C(operator) or the card's vendor.
  returned: always
  type: str
version:
  description: The driver version that it is to run.
  returned: always
  type: str
"""
