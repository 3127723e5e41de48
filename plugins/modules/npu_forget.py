#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: npu_forget
short_description: Confirm a removal, and take our labels and records off the Node
description:
  - It works from the plan that the C(npuops.provision.npu_plan) role made earlier in the run.
attributes:
  check_mode:
    description: Can run in check mode.
    support: none
author:
  - The npuops.provision contributors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Forget the node
  npuops.provision.npu_forget:
"""

RETURN = r"""
"""
