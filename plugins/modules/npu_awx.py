#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: npu_awx
short_description: "Private: make the definitions of AWX's templates, surveys and workflows"
description:
  - It reads the C(npu_awx_*) variables, and calls nothing. The C(npuops.provision.npu_awx) role applies the result.
extends_documentation_fragment: npuops.provision.private
author:
  - The npuops.provision contributors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Make the definitions
  npuops.provision.npu_awx:
  register: definitions
"""
