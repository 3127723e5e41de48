#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: npu_installer
short_description: Install or remove the driver and firmware as planned, detached
description:
  - It runs C(npuops.provision.npu_install) with the node's planned step, shows progress, and rides out a lost
    connection.
  - It works from the plan that the C(npuops.provision.npu_plan) role made earlier in the run.
options:
  remove:
    description: Run C(npuops.provision.npu_remove) for the driver instead.
    type: bool
    default: false
attributes:
  check_mode:
    description: Can run in check mode.
    support: none
author:
  - The npuops.provision contributors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Install the driver
  npuops.provision.npu_installer:
"""

RETURN = r"""
installed:
  description: The parts that were installed.
  returned: after an install
  type: list
"""
