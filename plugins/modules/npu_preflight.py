#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: npu_preflight
short_description: Check that the packages of a draft plan can be had
description:
  - Rehearses the OS package transaction, and reads each vendor package to its end to compare its sha256.
  - When nothing else blocks the node, a download is kept in the node's package cache, so that it crosses the
    network once.
  - It works from the plan that the C(npuops.provision.npu_plan) role made earlier in the run. Its action fills in
    the options.
options:
  os_packages:
    description: OS packages to rehearse.
    type: list
    elements: str
    default: []
  packages:
    description: Vendor packages, each with C(package), C(sha256) and C(source), and C(arrived) if it was pushed.
    type: list
    elements: dict
    default: []
  keep:
    description: Keep the downloads if every check passes.
    type: bool
    default: false
  route:
    description: How to reach the network, with C(proxy), C(no_proxy) and C(ca).
    type: dict
    default: {}
  archive:
    description: A bundle's archive to rehearse from in place of the repositories, with C(source) and C(sha256).
    type: dict
    default: {}
attributes:
  check_mode:
    description: Can run in check mode.
    support: full
author:
  - The npuops.provision contributors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Check the packages
  npuops.provision.npu_preflight:
"""

RETURN = r"""
"""
