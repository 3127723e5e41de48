#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: npu_logs
short_description: Collect a node's installer, DKMS, kernel and component logs
description:
  - Its action fills in the option, takes out what looks like a secret, and writes one archive on the controller.
options:
  bytes:
    description: How much to read in all, from the ends of the logs.
    type: int
    default: 1048576
attributes:
  check_mode:
    description: Can run in check mode.
    support: full
author:
  - The npuops.provision contributors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Collect the logs
  npuops.provision.npu_logs:
"""

RETURN = r"""
"""
