#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: npu_controller
short_description: Check the controller's versions
description:
  - Fails on a controller whose Python or ansible-core is too old, or that lacks a library.
author:
  - The npuops.provision contributors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Check the controller's versions
  npuops.provision.npu_controller:
"""
