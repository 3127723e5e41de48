#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: npu_explain
short_description: Say why a pod stays Pending, or a flavor cannot be used
description:
  - Looks at the pod, Deployment or flavor that C(npu_explain) names, and changes nothing.
attributes:
  check_mode:
    description: Can run in check mode.
    support: full
author:
  - The npuops.provision contributors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Explain a pod
  npuops.provision.npu_explain:
  vars:
    npu_explain: team-a/trainer
"""

RETURN = r"""
cause:
  description: C(code), C(found), C(needed) and C(fix); empty if nothing is in the way.
  returned: success
  type: dict
"""
