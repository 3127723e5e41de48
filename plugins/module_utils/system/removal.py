"""Removes from a node what provisioning put there. Accounts and OS packages stay, as others may rely on them."""

from __future__ import annotations

import shutil
from pathlib import Path

from ..base.files import remove
from ..base.records import STATE_DIR, exclusive, load_state
from . import package_store, vendors


@exclusive()
def remove_the_rest(vendor: str, paths: list[str]) -> None:
    """The record of what is ours goes last, so that an interrupted removal can finish."""
    vendors.load(vendor).remove_software(load_state("owned"))
    for staged in map(Path, load_state("packages").get("staged", [])):
        remove(staged)
        if staged.parent.is_dir() and not any(staged.parent.iterdir()):
            staged.parent.rmdir()
    for path in (package_store.RESTORE_AT_BOOT, *map(Path, paths)):
        remove(path)
    shutil.rmtree(STATE_DIR)
