#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: npu_step
short_description: Carry out one step of the node's plan
description:
  - It works from the plan that the C(npuops.provision.npu_plan) role made.
author:
  - The npuops.provision contributors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Carry out one step of the node's plan
  npuops.provision.npu_step:
    name: accounts
"""
