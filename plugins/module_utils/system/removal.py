"""Removes from a node what provisioning put there. Accounts and OS packages stay, as others may rely on them."""

from __future__ import annotations

from pathlib import Path

from ..base.files import remove, remove_folder, remove_if_empty
from ..base.records import STATE_DIR, exclusive, load_state
from . import package_store, vendors


@exclusive()
def remove_the_rest(vendor: str, paths: list[str]) -> None:
    """The record of what is ours goes last, so that an interrupted removal can finish."""
    vendors.load(vendor).remove_software(load_state("owned"))
    for staged in map(Path, load_state("packages").get("staged", [])):
        remove(staged)
        remove_if_empty(staged.parent)
    for path in (package_store.RESTORE_AT_BOOT, *map(Path, paths)):
        remove(path)
    remove_folder(STATE_DIR)
