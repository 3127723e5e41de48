#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: npu_node
short_description: "Private: carry out a node's steps"
description:
  - Runs one stage of the node's plan. Its maintenance is one such stage.
extends_documentation_fragment: npuops.provision.private
author:
  - The npuops.provision contributors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Carry out a node's steps
  npuops.provision.npu_node:
    do: change
"""
