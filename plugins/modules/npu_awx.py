#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: npu_awx
short_description: Make the definitions of AWX's templates, surveys and workflows
description:
  - It reads the C(npu_awx_*) variables, and calls nothing. The C(npuops.provision.npu_awx) role applies the result.
attributes:
  check_mode:
    description: Can run in check mode.
    support: full
author:
  - The npuops.provision contributors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Make the definitions
  npuops.provision.npu_awx:
  register: definitions
"""

RETURN = r"""
templates:
  description: The job templates, each with its survey.
  returned: success
  type: list
"""
