#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: npu_mindio_install
short_description: Install MindIO's wheels
description:
  - Installs the wheels that the given Python lacks, with no index.
options:
  package:
    description: File name in the package cache.
    type: str
    required: true
  sha256:
    description: Its sha256.
    type: str
    required: true
  wheels:
    description: C(mindio_ttp) for TFT, C(mindio_acp) for ACP.
    type: list
    elements: str
    required: true
  python:
    description: The training jobs' Python.
    type: str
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
- name: Install MindIO's wheels
  npuops.provision.npu_mindio_install:
    package: "{{ npu_plan_node.steps.mindio.package }}"
    sha256: "{{ npu_plan_node.steps.mindio.sha256 }}"
    wheels: "{{ npu_plan_node.steps.mindio.wheels }}"
    python: "{{ npu_plan_node.steps.mindio.python }}"
    work_dir: "{{ npu_plan_node.steps.mindio.work_dir }}"
"""

RETURN = r"""
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import mindio
from ..module_utils.entry import finish_exclusively


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "package": {"type": "str", "required": True},
            "sha256": {"type": "str", "required": True},
            "wheels": {"type": "list", "elements": "str", "required": True},
            "python": {"type": "str", "required": True},
            "work_dir": {"type": "str", "required": True},
        }
    )
    finish_exclusively(module, mindio.install)


if __name__ == "__main__":
    main()
