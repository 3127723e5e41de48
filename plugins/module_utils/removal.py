"""Removes from a node what provisioning put there. Accounts and OS packages stay, as others may rely on them."""

from __future__ import annotations

import shutil
from pathlib import Path

from . import ascend_state, mindio, package_store
from .host import REBOOT_REQUEST, STATE_DIR, NodeError, load_state, remove, run, save_state, tail

# What Alauda's image-based driver leaves behind. It has no uninstaller, and its modules stay loaded until a reboot.
IMAGE_DRIVER_PATHS = ("/var/lib/Ascend", "/var/lib/ascend", "/home/bios/driver", "/run/ascend")
RUNTIME_PATHS = (ascend_state.RUNTIME_DIR, Path("/etc/ascend-docker-runtime.d"))


def remove_driver(timeout: int) -> bool:
    root = ascend_state.driver_root()
    if root == ascend_state.IMAGE_DRIVER_ROOT:
        REBOOT_REQUEST.touch()
        for path in reversed(IMAGE_DRIVER_PATHS):
            shutil.rmtree(path, ignore_errors=True)
        remove(ascend_state.INSTALL_INFO)
        return True
    scripts = [script for part in ("firmware", "driver") for script in (root / part).glob("script/uninstall.sh")]
    for script in scripts:
        output = run(["bash", str(script), "--quiet"], timeout)
        if output.code:
            raise NodeError(f"{script} exited with {output.code}:\n{tail(output.text)}")
        # It exits 0 either way.
        if "Reboot needed" in output.text:
            REBOOT_REQUEST.touch()
    save_state("install", {})
    return bool(scripts)


def remove_the_rest(paths: list[str]) -> bool:
    """The record of what is ours goes last, so that an interrupted removal can finish."""
    owned = load_state("owned")
    for thing, wheels in owned.items():
        python = thing.partition("mindio ")[2]
        if python and Path(python).exists():
            mindio.pip(python, "uninstall", "--yes", *wheels)
    # The vendor's own uninstaller would also edit Docker's configuration, which it never wrote.
    for folder in RUNTIME_PATHS if owned.get("runtime") else ():
        shutil.rmtree(folder, ignore_errors=True)
    for staged in map(Path, load_state("packages").get("staged", [])):
        remove(staged)
        if staged.parent.is_dir() and not any(staged.parent.iterdir()):
            staged.parent.rmdir()
    for path in (package_store.RESTORE_AT_BOOT, *map(Path, paths)):
        remove(path)
    shutil.rmtree(STATE_DIR)
    return True
