#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: npu_summary
short_description: Print the table that ends a run
description:
  - It works from the plan that the C(npuops.provision.npu_plan) role made earlier in the run.
  - It runs on the controller, once for all hosts.
attributes:
  check_mode:
    description: Can run in check mode.
    support: full
author:
  - The npuops.provision contributors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Summarise
  npuops.provision.npu_summary:
  run_once: true
"""

RETURN = r"""
summary:
  description: C(ok), C(delivery), C(driver_owner), C(steps), C(problems), and a row in C(nodes) for each host.
  returned: success
  type: dict
"""
