#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: npu_roce_check
short_description: Judge the RoCE network, and write the rank table
description:
  - It first chooses who pings whom, and then judges links, health, TLS and the pings.
  - It runs on the controller, once for all hosts.
options:
  pinged:
    description: The pings are done, so judge.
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
- name: Choose who pings whom
  npuops.provision.npu_roce_check:
  run_once: true
"""

RETURN = r"""
summary:
  description: Each host's addresses, status and problems.
  returned: after the pings
  type: dict
"""
