#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: npu_cluster
short_description: "Private: carry out the cluster's steps"
description:
  - Labels the Nodes, and gives each of the cluster's steps to its task file.
extends_documentation_fragment: npuops.provision.private
author:
  - The npuops.provision contributors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Carry out the cluster's steps
  npuops.provision.npu_cluster:
    do: start
"""
