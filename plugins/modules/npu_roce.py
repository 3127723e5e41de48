#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: npu_roce
short_description: Set and ping a node's RoCE ports
description:
  - It calls C(hccn_tool), and mends our own keys in C(/etc/hccn.conf), which it backs up first.
  - Its action fills in the options from the plan, and changes no address while a job holds a card.
options:
  step:
    description: For the action. C(read) is for a host outside the run, through C(delegate_to).
    type: str
    choices: [read, set, ping]
  commands:
    description: Calls to make, each with C(device) and C(arguments).
    type: list
    elements: dict
    default: []
  lines:
    description: Values that the file must have, by key.
    type: dict
    default: {}
  pings:
    description: An address to ping, by device id.
    type: dict
    default: {}
attributes:
  check_mode:
    description: Can run in check mode.
    support: full
author:
  - The npuops.provision contributors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Set the addresses that differ
  npuops.provision.npu_roce:
    step: set
"""

RETURN = r"""
"""
