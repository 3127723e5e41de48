#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: npu_whitelist
short_description: List driver images in ACP's ImageWhiteList
description:
  - It works from the plan that the C(npuops.provision.npu_plan) role made earlier in the run.
  - M(kubernetes.core.k8s) takes any kind that ends in List for a list of objects, and silently does nothing.
options:
  images:
    description: Full references to add. With none, the list is deleted.
    type: list
    elements: str
    required: true
attributes:
  check_mode:
    description: Can run in check mode.
    support: none
author:
  - The npuops.provision contributors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Allow the driver images
  npuops.provision.npu_whitelist:
    images: [registry.example.com/mlops/ascend-driver:25.5.0-910b-6.6.0-145.0.4.135-oe2403sp3]
"""

RETURN = r"""
"""
