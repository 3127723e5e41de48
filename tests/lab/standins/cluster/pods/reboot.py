"""Reboot the node, unless the boot that the operator meant is already over."""

import os

import node

if node.boot_id() == os.environ["BOOT_ID"]:
    node.run("systemctl", "--no-block", "reboot")
