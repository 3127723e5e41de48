#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: npu_labels
short_description: Label every Node in one task
description:
  - It works from the plan that the C(npuops.provision.npu_plan) role made earlier in the run.
  - A blocked or failed host gets no label.
  - It runs on the controller, once for all hosts.
options:
  gates:
    description: Set what draws the vendors' pods instead, for the nodes that need no maintenance.
    type: bool
    default: false
  remove_from:
    description: Take our labels off these Nodes instead.
    type: list
    elements: str
    default: []
attributes:
  check_mode:
    description: Can run in check mode.
    support: full
author:
  - The npuops.provision contributors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Label the fleet
  npuops.provision.npu_labels:
  run_once: true
"""

RETURN = r"""
labelled:
  description: The Nodes that were labelled.
  returned: success
  type: list
"""
