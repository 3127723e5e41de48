#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: npu_facts
short_description: Read everything that provisioning decides on
description:
  - Reads identity, PCI devices, system, kernels, accounts, driver, C(npu-smi) output, container engines and staged
    packages in one call. It changes nothing, and needs neither a driver nor C(lspci).
  - A machine with no device of the given PCI vendors returns only its identity and system.
options:
  pci_vendors:
    description: PCI vendor ids to list, in lower-case hex.
    type: list
    elements: str
    default: [19e5, cabc]
  commands:
    description: Programs to look for.
    type: list
    elements: str
    default: []
  paths:
    description: Paths to look for.
    type: list
    elements: str
    default: []
  disks:
    description: Paths whose free space is wanted.
    type: list
    elements: str
    default: []
  stage_dirs:
    description: Folders whose zips are listed with their sha256.
    type: list
    elements: str
    default: []
  accounts:
    description: Users and groups to look up.
    type: list
    elements: str
    default: []
  mindio_python:
    description: A Python whose MindIO packages are wanted.
    type: str
    default: ""
  engine_config:
    description: Return the engines' configuration text, which can hold registry passwords.
    type: bool
    default: false
  containers:
    description: List the running containers, where no kubelet runs.
    type: bool
    default: false
  roce:
    description: Also ask C(hccn_tool) about each RoCE port.
    type: bool
    default: false
attributes:
  check_mode:
    description: Can run in check mode.
    support: full
author:
  - The npuops.provision contributors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Read a node
  npuops.provision.npu_facts:
  become: true
  register: node

- name: Show its chips
  ansible.builtin.debug:
    msg: "{{ node.npu.driver.smi | npuops.provision.parse_npu_smi }}"
"""

RETURN = r"""
npu:
  description: The observation.
  returned: success
  type: dict
"""
