#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: npu_summary
short_description: "Private: show the result"
description:
  - Prints a row for each host, and returns what the run hands to its caller.
extends_documentation_fragment: npuops.provision.private
author:
  - The npuops.provision contributors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Show the result
  npuops.provision.npu_summary:
"""
