#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: npu_runtime_install
short_description: Install Ascend Docker Runtime
description:
  - Runs Huawei's installer against a scratch configuration. The engine's own is edited by
    M(npuops.provision.npu_engine).
options:
  package:
    description: File name in the package cache.
    type: str
    required: true
  sha256:
    description: Its sha256.
    type: str
    required: true
  version:
    description: The release.
    type: str
    required: true
  accept_eula:
    description: The answer to a licence prompt.
    type: bool
    required: true
  work_dir:
    description: A folder that allows execution, for unpacking.
    type: str
    required: true
attributes:
  check_mode:
    description: Can run in check mode.
    support: none
author:
  - The npuops.provision contributors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Install Ascend Docker Runtime
  npuops.provision.npu_runtime_install:
    package: "{{ npu_plan_node.steps.runtime.package.package }}"
    sha256: "{{ npu_plan_node.steps.runtime.package.sha256 }}"
    version: "{{ npu_plan_node.steps.runtime.package.version }}"
    accept_eula: "{{ npu_plan_node.steps.runtime.package.accept_eula }}"
    work_dir: "{{ npu_plan_node.steps.runtime.package.work_dir }}"
"""

RETURN = r"""
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import runtime_install
from ..module_utils.entry import finish_exclusively


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "package": {"type": "str", "required": True},
            "sha256": {"type": "str", "required": True},
            "version": {"type": "str", "required": True},
            "accept_eula": {"type": "bool", "required": True},
            "work_dir": {"type": "str", "required": True},
        }
    )
    finish_exclusively(module, runtime_install.install)


if __name__ == "__main__":
    main()
