"""Removes from a node what provisioning put there. Accounts and OS packages stay, as others may rely on them."""

from __future__ import annotations

from pathlib import Path

from ..base.files import remove_folder, remove_unedited
from ..base.records import STATE_DIR, exclusive, load_state
from . import package_store, vendors


@exclusive()
def remove_the_rest(vendor: str, hashes: dict[str, str]) -> None:
    """`hashes` has further files, by path. Our records go last, so that an interrupted removal can finish."""
    vendors.load(vendor).remove_software(load_state("owned"))
    package_store.unstage()
    for path, sha256 in hashes.items():
        remove_unedited(Path(path), sha256)
    remove_folder(STATE_DIR)
