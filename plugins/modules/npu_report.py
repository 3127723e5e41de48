#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: npu_report
short_description: Write the fleet report
description:
  - It turns the plan that C(site.yml) would follow into C(report.html), C(report.json) and C(report.csv).
  - It runs on the controller, once for all hosts.
attributes:
  check_mode:
    description: Can run in check mode.
    support: full
author:
  - The npuops.provision contributors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Write the report
  npuops.provision.npu_report:
  run_once: true
"""

RETURN = r"""
summary:
  description: The totals, and the rows of the hosts that have a problem.
  returned: success
  type: dict
"""
