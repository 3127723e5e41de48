#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: npu_plan
short_description: "Private: read the cluster and make the plan"
description:
  - Plans for every observed host and for the cluster, and prints the plan.
extends_documentation_fragment: npuops.provision.private
author:
  - The npuops.provision contributors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Read the cluster and make the plan
  npuops.provision.npu_plan:
    goal: upgrade
"""
