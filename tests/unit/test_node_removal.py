"""What uninstalling takes from a node, and what it leaves."""

import errno
import hashlib
from pathlib import Path

import pytest

from plugins.module_utils.base import records
from plugins.module_utils.system import package_store, removal


@pytest.fixture
def state(tmp_path, monkeypatch):
    folder = tmp_path / "state"
    folder.mkdir()
    for module in (records, removal):
        monkeypatch.setattr(module, "STATE_DIR", folder)
    monkeypatch.setattr(package_store, "CACHE", folder / "packages")
    monkeypatch.setattr(package_store, "RESTORE_AT_BOOT", tmp_path / "tmpfiles.conf")
    return folder


def stage(tmp_path, name="a.zip"):
    (tmp_path / name).write_text(name)
    package_store.store(name, hashlib.sha256(name.encode()).hexdigest(), str(tmp_path / name), str(tmp_path / "stage"))
    return tmp_path / "stage" / name


def test_a_state_folder_that_is_a_mount_is_emptied(state, tmp_path, monkeypatch):
    def rmdir(path, real=Path.rmdir):
        if path == state:
            raise OSError(errno.EBUSY, "Device or resource busy")
        real(path)

    stage(tmp_path)
    monkeypatch.setattr(Path, "rmdir", rmdir)
    removal.remove_the_rest("ascend", {})
    assert list(state.iterdir()) == []
