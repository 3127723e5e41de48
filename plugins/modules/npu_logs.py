#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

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

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import logs
from ..module_utils.entry import finish


def main() -> None:
    module = AnsibleModule(argument_spec={"bytes": {"type": "int", "default": 2**20}}, supports_check_mode=True)
    finish(module, lambda: {"changed": False, "logs": logs.collect(module.params["bytes"])})


if __name__ == "__main__":
    main()
