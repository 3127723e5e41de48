#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: npu_container
short_description: Run npu-smi in a container
description:
  - Proves that the Ascend runtime works on a host without Kubernetes. The container is removed afterwards.
options:
  kind:
    description: The engine, C(docker) or C(containerd).
    type: str
    required: true
  image:
    description: The image.
    type: str
    required: true
  script:
    description: What its shell runs.
    type: str
    required: true
  chip_index:
    description: Which of the host's chips it gets, from 0.
    type: int
    required: true
  timeout:
    description: Seconds for the pull, and for the run.
    type: int
    required: true
  proof:
    description: Stored on the node if the script succeeds.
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
- name: Try the first chip
  npuops.provision.npu_container:
    kind: docker
    image: ubuntu:22.04
    script: npu-smi info
    chip_index: 0
    timeout: 300
"""

RETURN = r"""
output:
  description: What the container printed.
  returned: success
  type: str
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import container_check, engines, machine
from ..module_utils.entry import finish
from ..module_utils.host import Json, NodeError, exclusive, save_state, tail


def check(request: Json) -> Json:
    engine = engines.observe(machine.processes())[request["kind"]]
    output = container_check.run_npu_smi(
        engine, request["image"], request["chip_index"], request["script"], request["timeout"]
    )
    if output.code:
        raise NodeError(
            f"npu-smi in a container of {request['image']} exited with {output.code}: {tail(output.text, 5)}\n"
            "The host's driver works, so check npu_validation_image and the Ascend runtime."
        )
    if request["proof"]:
        with exclusive():
            save_state("proof", request["proof"])
    return {"changed": bool(request["proof"]), "output": output.text}


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            **{name: {"type": "str", "required": True} for name in ("kind", "image", "script")},
            **{name: {"type": "int", "required": True} for name in ("chip_index", "timeout")},
            "proof": {"type": "dict", "default": {}},
        }
    )
    finish(module, lambda: check(module.params))


if __name__ == "__main__":
    main()
