#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: npu_observe
short_description: "Private: observe a node for the plan"
description:
  - Reads the host's variables and facts, and keeps them for the run.
extends_documentation_fragment: npuops.provision.private
author:
  - The npuops.provision contributors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Observe a node for the plan
  npuops.provision.npu_observe:
    goal: upgrade
"""
