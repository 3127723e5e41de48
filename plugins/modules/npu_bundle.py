#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: npu_bundle
short_description: "Private: build an offline bundle, or pass on what it holds"
description:
  - The C(npuops.provision.npu_download) and C(npuops.provision.npu_mirror) roles run it.
options:
  do:
    description:
      - V(download) fetches what the bundle lacks, on the controller.
      - V(images) copies each image that C(npu_image_registry) lacks, with skopeo on the controller.
      - V(mirror) serves the packages from this host, or takes the mirror down.
    type: str
    choices: [download, images, mirror]
    required: true
extends_documentation_fragment: npuops.provision.private
author:
  - The npuops.provision contributors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Fetch what the bundle lacks
  npuops.provision.npu_bundle:
    do: download
"""
