"""npu-driver's init container in Alauda 1.2.4: load the driver from the image, and tell the operator of a reboot."""

import os
import sys
from pathlib import Path

import node

TREE = Path("/var/lib/Ascend/driver")
# A reboot empties /run, and so answers the request.
REBOOT_WANTED = Path("/run/npu-driver-reboot-required")

version = os.environ["DRIVER_VERSION"]
installed = node.has_version(TREE, version)
loaded = bool(Path("/proc/modules").read_text().strip())
if not installed and (loaded or node.faults().get("driver_needs_reboot")):
    REBOOT_WANTED.touch()
if not installed or not (loaded or REBOOT_WANTED.exists()):
    node.run(sys.executable, node.HOST_STANDINS / "install_image_driver.py", version)
if REBOOT_WANTED.exists():
    os.write(node.TERMINATION_LOG, f"reboot required {node.boot_id()}".encode())
