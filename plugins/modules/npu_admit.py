#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: npu_admit
short_description: Let the vendors' pods onto a node
description:
  - Sets the labels that draw them, or adds the Node to our NodeFeatureRule. Where the operator owns the driver, it
    then waits for the driver's pod.
  - It works from the plan that the C(npuops.provision.npu_plan) role made earlier in the run.
attributes:
  check_mode:
    description: Can run in check mode.
    support: none
author:
  - The npuops.provision contributors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Admit the node
  npuops.provision.npu_admit:
"""

RETURN = r"""
"""
