#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: npu_observe
short_description: Check a host's variables, and observe it
description:
  - Validates the C(npu_*) variables, calls M(npuops.provision.npu_facts) and keeps the result for the planner.
  - It never fails. What is wrong becomes a blocker in the plan.
options:
  roce:
    description: Also read the RoCE ports.
    type: bool
    default: false
  entry:
    description: The playbook or role that is running, whose work tags can narrow.
    type: str
    default: site
attributes:
  check_mode:
    description: Can run in check mode.
    support: full
author:
  - The npuops.provision contributors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Observe
  npuops.provision.npu_observe:
"""

RETURN = r"""
"""
