#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: npu_os_install
short_description: Install OS packages, as preflight rehearsed them
description:
  - It runs apt, dnf or yum, from the site's repositories or from an offline bundle's archive, and removes nothing.
  - It does not look first; the plan names only what is missing.
options:
  names:
    description: The packages.
    type: list
    elements: str
    required: true
  archive:
    description: A bundle's archive to take them from, with C(source) and C(sha256).
    type: dict
    default: {}
  timeout:
    description: Seconds for the transaction.
    type: int
    default: 1800
  route:
    description: How to reach the network, with C(proxy), C(no_proxy) and C(ca).
    type: dict
    default: {}
attributes:
  check_mode:
    description: Can run in check mode.
    support: none
author:
  - The npuops.provision contributors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Install nginx
  npuops.provision.npu_os_install:
    names: [nginx]
"""

RETURN = r"""
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import os_packages, package_folder, transport
from ..module_utils.entry import finish
from ..module_utils.host import Json


def install(params: Json) -> Json:
    with transport.through(params["route"]), package_folder.unpacked(params["archive"]) as folder:
        os_packages.install(params["names"], folder, params["timeout"])
    return {"changed": True}


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "names": {"type": "list", "elements": "str", "required": True},
            "timeout": {"type": "int", "default": 1800},
            **{name: {"type": "dict", "default": {}} for name in ("archive", "route")},
        }
    )
    finish(module, lambda: install(module.params))


if __name__ == "__main__":
    main()
