"""What uninstalling takes from a node, and what it leaves."""

import errno
import hashlib
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest

from plugins.module_utils.ascend import runtime
from plugins.module_utils.base import records
from plugins.module_utils.base.files import text_hash
from plugins.module_utils.system import package_store, removal
from plugins.plugin_utils.core.errors import Pending
from plugins.plugin_utils.core.waiting import Waiter
from plugins.plugin_utils.host.link import Link
from plugins.plugin_utils.steps.removal import await_running_change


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


@pytest.mark.parametrize("edited", [False, True])
def test_a_file_goes_unless_somebody_has_edited_it(state, tmp_path, edited):
    pin = tmp_path / "pin"
    pin.write_text("ours")
    files = [stage(tmp_path), pin, package_store.RESTORE_AT_BOOT]
    for path in files if edited else []:
        path.write_text("theirs")
    removal.remove_the_rest("ascend", {str(pin): text_hash("ours")})
    assert [path.exists() for path in (*files, tmp_path / "stage")] == [edited] * 4
    assert not state.exists()


def test_a_package_that_was_staged_by_hand_stays(state, tmp_path):
    (tmp_path / "stage").mkdir(0o755)
    (tmp_path / "stage/a.zip").write_text("a.zip")
    (tmp_path / "stage/a.zip").chmod(0o644)
    theirs = stage(tmp_path)
    assert package_store.observe([str(theirs.parent)])["staged"][str(theirs.parent)]["ours"] == []
    removal.remove_the_rest("ascend", {})
    assert theirs.exists()


@pytest.mark.parametrize(
    ("recorded", "left"),
    [({}, set()), ({"mount_list": text_hash("x")}, set()), ({"mount_list": text_hash("before")}, {"base.list"})],
)
def test_the_users_mount_lists_outlast_the_runtime(tmp_path, monkeypatch, recorded, left):
    monkeypatch.setattr(runtime, "MOUNT_LIST", tmp_path / "base.list")
    monkeypatch.setattr(runtime.state, "RUNTIME_DIR", tmp_path / "programs")
    for name in ("base.list", "mine.list"):
        (tmp_path / name).write_text("x")
    runtime.remove({"runtime": True, **recorded})
    assert {path.name for path in tmp_path.iterdir()} == {"mine.list", *left}


def test_the_mirror_takes_only_its_own_packages_with_it(tmp_path):
    (tmp_path / "sent").write_text("x")
    folder = tmp_path / "mirror"
    package_store.shelf(folder, {"source": str(tmp_path / "sent"), "package": "a.zip", "sha256": text_hash("x")})
    (folder / "theirs.zip").write_text("y")
    package_store.clear_shelf(folder)
    assert [path.name for path in folder.iterdir()] == ["theirs.zip"]


def test_uninstalling_waits_for_an_install_that_still_runs(state):
    pauses, install = [], ExitStack()

    def sleep(seconds):
        pauses.append(seconds)
        if sum(pauses) > 100:
            install.close()

    here = SimpleNamespace(exchange=lambda call, seconds: {"result": call()})
    link = Link(here, Waiter(print, lambda: sum(pauses), sleep))
    install.enter_context(records.exclusive())
    with pytest.raises(Pending, match="still-running"):
        await_running_change(link, 10)
    await_running_change(link, 600)
    assert not records.change_is_running()
