#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: npu_network
short_description: "Private: plan, set and check the chips' RoCE addresses"
description:
  - It calls C(hccn_tool) on the nodes, and changes no address while a job holds a card.
options:
  do:
    description:
      - V(plan), V(pair) and V(judge) run once for all hosts, and V(set) and V(ping) for each.
      - V(read) is for a host outside the run, through C(delegate_to).
    type: str
    choices: [plan, pair, judge, read, set, ping]
    required: true
  others_read:
    description: The hosts that an earlier V(plan) asked for have been read.
    type: bool
    default: false
extends_documentation_fragment: npuops.provision.private
author:
  - The npuops.provision contributors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Set the addresses that differ
  npuops.provision.npu_network:
    do: set
"""
