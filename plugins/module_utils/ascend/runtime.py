"""Runs Huawei's Ascend Docker Runtime installer without letting it near the engine's configuration."""

from __future__ import annotations

import contextlib
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from ..base.errors import Json, NodeError
from ..base.files import read, remove_if_empty, remove_unedited, scratch_folder, text_hash
from ..base.programs import covering, run, tail
from ..base.records import exclusive, load_state, mark_owned
from ..system import package_store
from . import state

SECONDS = 300
# Its folder also has the lists that users add.
MOUNT_LIST = Path("/etc/ascend-docker-runtime.d/base.list")
DOCKER_FOLDER = Path("/etc/docker")


@exclusive()
def install(package: str, sha256: str, version: str, accept_eula: bool, takes_config_path: bool, work_dir: str) -> None:
    before = state.runtime_version() if (state.RUNTIME_DIR / "ascend-docker-runtime").exists() else ""
    if before.lower() == version:
        return
    if not before:
        mark_owned("runtime")
    with scratch_folder(work_dir) as folder, _decoy_config() as config:
        (installer,) = package_store.unpack(package, sha256, folder, ".run")
        # The licence prompt loops on end of input, so it always gets an answer.
        answer = "Y\n" if accept_eula else "N\n"
        with _command(installer, config, takes_config_path) as argv:
            output = run(argv, SECONDS, {"TMPDIR": str(folder)}, stdin=answer)
    if not before or "mount_list" in load_state("owned"):
        mark_owned("mount_list", text_hash(read(MOUNT_LIST)))
    if output.code or state.runtime_version() in ("", before):
        declined = not accept_eula and "EULA" in output.text
        advice = " Read its licence terms, and set npu_accept_eula=true." if declined else ""
        raise NodeError(
            f"{package} installed nothing (exit code {output.code}).{advice} End of its output:\n{tail(output.text)}"
        )


@contextlib.contextmanager
def _decoy_config() -> Iterator[Path]:
    """A file for the installer to rewrite. It refuses one under a link or a shared folder, as npu_work_dir may be."""
    with tempfile.TemporaryDirectory(prefix="npuops-", dir="/run") as folder:
        config = Path(folder, "daemon.json")
        config.write_text("{}\n")
        yield config


@contextlib.contextmanager
def _command(installer: Path, config: Path, takes_config_path: bool) -> Iterator[list[str]]:
    argv = ["bash", str(installer), "--install"]
    if takes_config_path:
        # The Docker scene accepts the simplest file, and installs the same programs as the containerd scene.
        yield [*argv, "--install-scene=docker", f"--config-file-path={config}"]
        return
    # An older installer always rewrites Docker's own file, so it is shown another folder.
    existed = DOCKER_FOLDER.exists()
    DOCKER_FOLDER.mkdir(exist_ok=True)
    try:
        yield covering(str(DOCKER_FOLDER), str(config.parent), argv)
    finally:
        if not existed:
            remove_if_empty(DOCKER_FOLDER)


def remove(owned: Json) -> None:
    """The vendor's own uninstaller would also edit Docker's configuration, which it never wrote."""
    if owned.get("runtime"):
        shutil.rmtree(state.RUNTIME_DIR, ignore_errors=True)
        # 0.2.0 recorded no hash.
        remove_unedited(MOUNT_LIST, owned.get("mount_list", text_hash(read(MOUNT_LIST))))
        remove_if_empty(MOUNT_LIST.parent)
