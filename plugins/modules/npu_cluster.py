#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: npu_cluster
short_description: Wait for the cluster's side, and plan its next steps
description:
  - It works from the plan that the C(npuops.provision.npu_plan) role made earlier in the run.
  - It runs on the controller, once for all hosts.
options:
  until:
    description: What to wait for. Without it, the steps are returned as planned.
    type: str
    choices: [catalog, nfd_offer, nfd, install_plan, operator, policy, healthy]
  afterwards:
    description: Return the steps that follow the nodes' own, if every node succeeded.
    type: bool
    default: false
  turn:
    description: Wait until no other run changes the cluster's side and return what then remains, or end that turn.
    type: str
    choices: [take, end]
attributes:
  check_mode:
    description: Can run in check mode.
    support: full
author:
  - The npuops.provision contributors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Wait for the operator
  npuops.provision.npu_cluster:
    until: operator
"""

RETURN = r"""
steps:
  description: The steps that remain, by name.
  returned: success
  type: dict
"""
