"""Removes from a node what provisioning put there. Accounts and OS packages stay, as others may rely on them."""

from __future__ import annotations

import shutil
from pathlib import Path

from . import ascend_state, cambricon_modes, mindio, package_store
from .host import STATE_DIR, load_state, remove

RUNTIME_PATHS = (ascend_state.RUNTIME_DIR, Path("/etc/ascend-docker-runtime.d"))


def remove_the_rest(paths: list[str]) -> bool:
    """The record of what is ours goes last, so that an interrupted removal can finish."""
    owned = load_state("owned")
    cambricon_modes.remove_unit()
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
