#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: npu_roce_plan
short_description: Decide each chip's RoCE address
description:
  - It refuses duplicates and overlaps, and puts each address on record before any is set.
  - It runs on the controller, once for all hosts.
options:
  others_read:
    description: The hosts that an earlier call asked for have been read.
    type: bool
    default: false
attributes:
  check_mode:
    description: Can run in check mode.
    support: full
author:
  - The npuops.provision contributors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Plan the addresses
  npuops.provision.npu_roce_plan:
  run_once: true
"""

RETURN = r"""
others:
  description: Hosts outside the run that must be read before there is a plan.
  returned: success
  type: list
"""
