#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: npu_reboot
short_description: Decide whether a node must reboot
description:
  - Observes the node again. The reboot itself is left to M(ansible.builtin.reboot), or to the operator.
  - It works from the plan that the C(npuops.provision.npu_plan) role made earlier in the run.
options:
  approve:
    description: Approve the operator's own reboot through its annotation, and wait for the new boot.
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
- name: Decide
  npuops.provision.npu_reboot:
  register: decision
"""

RETURN = r"""
by:
  description: V(us), V(operator), or empty for no reboot.
  returned: when deciding
  type: str
module:
  description: The driver's name and version in DKMS.
  returned: when deciding
  type: str
kernel:
  description: A kernel to build the driver for first, if any.
  returned: when deciding
  type: str
"""
