#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: npu_verify
short_description: Prove that a node is green
description:
  - Checks the chips, the running version and allocatable, runs C(npu-smi) in a pod or container, and keeps the
    proof.
  - It works from the plan that the C(npuops.provision.npu_plan) role made earlier in the run.
attributes:
  check_mode:
    description: Can run in check mode.
    support: none
author:
  - The npuops.provision contributors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Verify
  npuops.provision.npu_verify:
"""

RETURN = r"""
verdict:
  description: V(ready), or V(busy) if no card was free.
  returned: success
  type: str
"""
