#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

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

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import os_packages, package_folder, package_store, transport
from ..module_utils.entry import finish
from ..module_utils.host import Json, NodeError


def rehearse(names: list[str], archive: Json) -> Json:
    try:
        with package_folder.unpacked(archive) as folder:
            return os_packages.rehearse(names, folder)
    except NodeError as error:
        return {"error": str(error)}


def look(params: Json, keep: bool) -> Json:
    with transport.through(params["route"]):
        rehearsal = rehearse(params["os_packages"], params["archive"]) if params["os_packages"] else {}
        # The planner can often do without dkms.
        trouble = set(rehearsal.get("missing", [])) - {"dkms"} or any(
            map(rehearsal.get, ("dependencies", "error", "kernels"))
        )
        packages = params["packages"]
        downloads = [
            item for item in packages if keep and not trouble and ("://" in item["source"] or "arrived" in item)
        ]
        others = (item for item in packages if item not in downloads)
        sources = {item["source"]: package_store.probe(item.get("arrived") or item["source"]) for item in others}
        sources.update(package_store.fetch_all(downloads) if downloads else {})
    return {"changed": any("kept" in item for item in sources.values()), "os_packages": rehearsal, "sources": sources}


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "os_packages": {"type": "list", "elements": "str", "default": []},
            "packages": {"type": "list", "elements": "dict", "default": []},
            "keep": {"type": "bool", "default": False},
            **{name: {"type": "dict", "default": {}} for name in ("route", "archive")},
        },
        supports_check_mode=True,
    )
    params = module.params
    finish(module, lambda: look(params, params["keep"] and not module.check_mode))


if __name__ == "__main__":
    main()
