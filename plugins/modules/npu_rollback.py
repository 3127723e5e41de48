#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: npu_rollback
short_description: Turn a failed upgrade's plan into the one that undoes it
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
- name: Plan the way back
  npuops.provision.npu_rollback:
"""

RETURN = r"""
possible:
  description: Whether there is something to undo, and a way to undo it.
  returned: success
  type: bool
"""
