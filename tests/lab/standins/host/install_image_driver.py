"""Usage: install_image_driver.py VERSION. Does what the prebuilt driver image of Alauda's 1.2.4 does."""

import sys
from pathlib import Path

from ascend import driver_tree, kernel, node

TREE = Path("/var/lib/Ascend/driver")

(version,) = sys.argv[1:]
is_new = driver_tree.read_pairs(TREE / "version.info").get("Version") != version
needs_reboot = is_new and node.fault("driver_needs_reboot")
if is_new or not kernel.loaded():
    node.record("install_image_driver", [version])
    for folder in ("/var/lib/ascend", "/home/bios/driver", "/run/ascend"):
        Path(folder).mkdir(parents=True, exist_ok=True)
    driver_tree.copy_files(TREE, version)
    driver_tree.write_version(TREE, version)
    driver_tree.update_info(Driver_Install_Path_Param=TREE.parent, Driver_Install_For_All="yes")
    # A loaded driver stays until the node reboots.
    if not (kernel.loaded() or needs_reboot):
        kernel.load(version, TREE)
