#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: npu_download
short_description: Build an offline bundle
description:
  - It fetches packages, charts, collections and images into one folder, resumes a broken download, and skips what is
    there.
  - It runs on the controller, and reads the C(npu_download_*) variables.
attributes:
  check_mode:
    description: Can run in check mode.
    support: full
author:
  - The npuops.provision contributors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Build the bundle
  npuops.provision.npu_download:
"""

RETURN = r"""
summary:
  description: The folder, its files and images, and what was added.
  returned: success
  type: dict
"""
