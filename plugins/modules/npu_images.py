#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: npu_images
short_description: Copy a bundle's images to a private registry
description:
  - It runs skopeo on the controller, for each image that C(npu_image_registry) lacks or has in another version.
attributes:
  check_mode:
    description: Can run in check mode.
    support: full
author:
  - The npuops.provision contributors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Copy the images
  npuops.provision.npu_images:
"""

RETURN = r"""
copied:
  description: The images that were copied, under their new names.
  returned: success
  type: list
"""
