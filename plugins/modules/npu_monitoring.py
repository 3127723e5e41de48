#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: npu_monitoring
short_description: Plan the monitoring objects for the exporters that now run
description:
  - It reads the cluster again, returns the objects to apply and to remove, and writes the dashboard files.
  - It works from the plan that the C(npuops.provision.npu_plan) role made earlier in the run, on the controller.
attributes:
  check_mode:
    description: Can run in check mode.
    support: none
author:
  - The npuops.provision contributors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: See what the exporters need
  npuops.provision.npu_monitoring:
  run_once: true
"""

RETURN = r"""
write:
  description: The objects that are missing or differ.
  returned: success
  type: list
remove:
  description: Our objects that are no longer needed.
  returned: success
  type: list
"""
