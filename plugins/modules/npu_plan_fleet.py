#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: npu_plan_fleet
short_description: Plan every node and the cluster
description:
  - Reads the cluster, and turns the observations into each node's steps and blockers. It changes nothing.
  - It runs on the controller, once for all hosts.
options:
  entry:
    description: The playbook or role that the plan is for, which limits its steps.
    type: str
    default: site
  again:
    description: Plan again with the answers of M(npuops.provision.npu_preflight), without reading the cluster.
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
- name: Plan
  npuops.provision.npu_plan_fleet:
  run_once: true
"""

RETURN = r"""
questions:
  description: The hosts that still need M(npuops.provision.npu_preflight).
  returned: success
  type: list
steps:
  description: The cluster's steps.
  returned: success
  type: list
afterwards:
  description: The cluster's steps that follow the nodes' own.
  returned: success
  type: list
touches_cluster:
  description: Whether anything is to be written to the cluster before the nodes are changed.
  returned: success
  type: bool
"""
