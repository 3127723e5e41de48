#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: npu_flavors
short_description: "Private: size and validate the flavors, or explain a Pending pod"
description:
  - The C(npuops.provision.npu_flavors) role runs it.
options:
  do:
    description:
      - V(publish) runs a pod for each flavor that is new or changed, and returns the objects to write and to withdraw.
      - V(finish) records the objects that were written as ours, and withdraws the others.
      - V(explain) looks at the pod, Deployment or flavor that C(npu_explain) names, and changes nothing.
    type: str
    choices: [publish, finish, explain]
    required: true
extends_documentation_fragment: npuops.provision.private
author:
  - The npuops.provision contributors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Size and validate the flavors
  npuops.provision.npu_flavors:
    do: publish
"""
