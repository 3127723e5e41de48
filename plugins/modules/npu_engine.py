#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: npu_engine
short_description: Give a container engine the handler ascend
description:
  - Its action edits the configuration on the controller, keeping other settings and comments, and fills in every
    option but O(kind) and O(remove).
  - The node validates the result, backs up the old file and restarts the engine. If the engine does not return, the
    old file is restored.
options:
  kind:
    description: The engine.
    type: str
    required: true
    choices: [containerd, k3s, rke2, docker]
  path:
    description: The file to write.
    type: str
  text:
    description: Its new content.
    type: str
  preview:
    description: The configuration that containerd would load.
    type: str
  replaces:
    description: The sha256 of the content that was edited.
    type: str
  timeout:
    description: Seconds for the engine to return.
    type: int
  remove:
    description: Take the handler out again.
    type: bool
    default: false
attributes:
  check_mode:
    description: Can run in check mode.
    support: none
author:
  - The npuops.provision contributors (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Configure containerd
  npuops.provision.npu_engine:
    kind: containerd
"""

RETURN = r"""
backup:
  description: Where the old file is; empty if there was none.
  returned: changed
  type: str
"""
