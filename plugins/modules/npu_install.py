#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: npu_install
short_description: Install a driver, and Huawei's firmware
description:
  - Installs from the node's package cache, and records what remains, so that an interrupted install resumes and
    flashes nothing twice.
  - It neither drains nor reboots. The C(npuops.provision.npu_driver) role does.
options:
  version:
    description: The HDK release.
    type: str
    required: true
  parts:
    description: C(driver) and C(firmware), in the order to install them.
    type: list
    elements: str
    required: true
  replaces:
    description: The C(version) and C(firmware) that an upgrade replaces, kept for a rollback. Empty otherwise.
    type: dict
    required: true
  repair:
    description: Install the driver even if that version is installed.
    type: bool
    required: true
  packages:
    description: Cached packages, each with C(package) and C(sha256).
    type: list
    elements: dict
    required: true
  install_path:
    description: Where a first install goes.
    type: str
    required: true
  user:
    description: Owner of the devices.
    type: str
    required: true
  group:
    description: Group of the devices.
    type: str
    required: true
  arguments:
    description: Further flags for a first install.
    type: list
    elements: str
    required: true
  work_dir:
    description: A folder that allows execution, for unpacking.
    type: str
    required: true
  timeout:
    description: Seconds for all parts together.
    type: int
    required: true
  job:
    description:
      - A name of letters and digits under which to run detached, so that a dropped connection cannot stop a flash.
      - Call again with the same name while the result says C(running).
    type: str
  accounts:
    description: Options of C(npuops.provision.npu_accounts), to create the driver's account first.
    type: dict
  observe:
    description: Options of C(npuops.provision.npu_facts), to return the node's state after the install as C(npu).
    type: dict
attributes:
  check_mode:
    description: Can run in check mode.
    support: none
author:
  - The npuops.provision contributors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Run Huawei's driver and firmware installers
  npuops.provision.npu_install:
    version: "{{ npu_plan_node.steps.driver.version }}"
    parts: "{{ npu_plan_node.steps.driver.parts }}"
    replaces: {}
    repair: false
    packages: "{{ npu_plan_node.steps.driver.packages }}"
    install_path: "{{ npu_plan_node.steps.driver.install_path }}"
    user: "{{ npu_plan_node.steps.driver.user }}"
    group: "{{ npu_plan_node.steps.driver.group }}"
    arguments: "{{ npu_plan_node.steps.driver.arguments }}"
    work_dir: "{{ npu_plan_node.steps.driver.work_dir }}"
    timeout: "{{ npu_plan_node.steps.driver.timeout }}"
"""

RETURN = r"""
installed:
  description: The parts that were installed.
  returned: success
  type: list
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import accounts, driver_install, observation
from ..module_utils.entry import finish_as_job
from ..module_utils.host import Json


def install(params: Json) -> Json:
    if params["accounts"]:
        accounts.create(**params["accounts"])
    result = driver_install.install(params)
    return {**result, "npu": observation.observe(params["observe"])} if params["observe"] else result


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "version": {"type": "str", "required": True},
            "parts": {"type": "list", "elements": "str", "required": True},
            "replaces": {"type": "dict", "required": True},
            "repair": {"type": "bool", "required": True},
            "packages": {"type": "list", "elements": "dict", "required": True},
            "install_path": {"type": "str", "required": True},
            "user": {"type": "str", "required": True},
            "group": {"type": "str", "required": True},
            "arguments": {"type": "list", "elements": "str", "required": True},
            "work_dir": {"type": "str", "required": True},
            "timeout": {"type": "int", "required": True},
            "job": {"type": "str"},
            "accounts": {"type": "dict"},
            "observe": {"type": "dict"},
        }
    )
    finish_as_job(module, install)


if __name__ == "__main__":
    main()
