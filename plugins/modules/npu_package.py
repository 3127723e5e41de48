#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: npu_package
short_description: Put verified vendor packages on a node
description:
  - Copies each package into C(/var/lib/npuops/packages), where it appears whole and verified or not at all.
  - A package with a C(stage_dir) is also put there for an operator's pods, and is put back at each boot.
options:
  packages:
    description: Each has C(package), C(sha256), C(kind) (url, controller, node or cache), C(source) and C(stage_dir).
    type: list
    elements: dict
    required: true
  route:
    description: How to reach the network, with C(proxy), C(no_proxy) and C(ca).
    type: dict
    default: {}
attributes:
  check_mode:
    description: Can run in check mode.
    support: none
author:
  - The npuops.provision contributors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Stage the planned packages
  npuops.provision.npu_package:
    packages: "{{ npu_plan_node.steps.packages.packages }}"
"""

RETURN = r"""
"""
