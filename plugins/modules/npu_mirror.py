#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: npu_mirror
short_description: Bring a mirror's folder in line with the offline bundle
description:
  - Its action sends each package that the host lacks, and fills in the options.
options:
  folder:
    description: The mirror's folder.
    type: str
    default: /var/lib/npuops-mirror
  arrival:
    description: A package to move there, with C(package), C(sha256) and C(source).
    type: dict
    default: {}
attributes:
  check_mode:
    description: Can run in check mode.
    support: full
author:
  - The npuops.provision contributors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Send the packages
  npuops.provision.npu_mirror:
"""

RETURN = r"""
"""
