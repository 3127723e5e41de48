#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: npu_report
short_description: "Private: write the fleet report, or a node's support bundle"
description:
  - It turns the plan that C(site.yml) would follow into C(report.html), C(report.json) and C(report.csv).
options:
  do:
    description: V(write) runs once for all hosts. V(logs) packs one host's logs, without secrets.
    type: str
    choices: [write, logs]
    required: true
extends_documentation_fragment: npuops.provision.private
author:
  - The npuops.provision contributors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Write the report
  npuops.provision.npu_report:
    do: write
  run_once: true
"""
