#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: npu_accounts
short_description: Create the groups and users that the plan names
description:
  - One call does what C(ansible.builtin.group) and C(ansible.builtin.user) would take one each for.
options:
  groups:
    description: Each has C(name) and C(gid).
    type: list
    elements: dict
    required: true
  users:
    description: Each has C(name) and C(groups), and a new one also C(uid) and C(group).
    type: list
    elements: dict
    required: true
attributes:
  check_mode:
    description: Can run in check mode.
    support: none
author:
  - The npuops.provision contributors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Create the driver's account
  npuops.provision.npu_accounts:
    groups: [{name: HwHiAiUser, gid: 1000}]
    users: [{name: HwHiAiUser, uid: 1000, group: HwHiAiUser, groups: [HwHiAiUser]}]
"""

RETURN = r"""
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import accounts
from ..module_utils.entry import finish_exclusively


def main() -> None:
    module = AnsibleModule(
        argument_spec={name: {"type": "list", "elements": "dict", "required": True} for name in ("groups", "users")}
    )
    finish_exclusively(module, lambda params: {"changed": accounts.create(**params)})


if __name__ == "__main__":
    main()
