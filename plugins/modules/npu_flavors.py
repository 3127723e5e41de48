#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: npu_flavors
short_description: Size the flavors, and validate them with pods
description:
  - Reads the C(npu_flavors) variables and the cluster, and runs a pod for each flavor that is new or changed.
  - The C(npuops.provision.npu_flavors) role then publishes what it returns.
attributes:
  check_mode:
    description: Can run in check mode.
    support: full
author:
  - The npuops.provision contributors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Plan the flavors
  npuops.provision.npu_flavors:
  register: planned
"""

RETURN = r"""
write:
  description: The objects to create or replace.
  returned: success
  type: list
withdraw:
  description: The objects to delete.
  returned: success
  type: list
summary:
  description: C(flavors), C(checklist) and C(problems).
  returned: success
  type: dict
failures:
  description: The problems, as text.
  returned: success
  type: list
"""
