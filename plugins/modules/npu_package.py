#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: npu_package
short_description: Put verified vendor packages on a node
description:
  - Copies each package into C(/var/lib/npuops/packages), where it appears whole and verified or not at all.
  - A package with a C(stage_dir) is also put there for an operator's pods, and is put back at each boot.
options:
  packages:
    description: Each has C(package), C(sha256), C(kind) (url, controller, node or cache), C(source) and C(stage_dir).
    type: list
    elements: dict
    required: true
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
- name: Stage the planned packages
  npuops.provision.npu_package:
    packages: "{{ npu_plan_node.steps.packages.packages }}"
"""

RETURN = r"""
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import package_store, transport
from ..module_utils.entry import finish
from ..module_utils.host import Json, exclusive


def store(packages: list[Json], route: Json) -> Json:
    with exclusive(), transport.through(route):
        changes = [
            package_store.store(item["package"], item["sha256"], item["source"], item["stage_dir"]) for item in packages
        ]
    return {"changed": any(changes)}


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "packages": {"type": "list", "elements": "dict", "required": True},
            "route": {"type": "dict", "default": {}},
        }
    )
    finish(module, lambda: store(**module.params))


if __name__ == "__main__":
    main()
