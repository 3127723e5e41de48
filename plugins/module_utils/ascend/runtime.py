"""Runs Huawei's Ascend Docker Runtime installer without letting it near the engine's configuration."""

from __future__ import annotations

import shutil
from pathlib import Path

from ..base.errors import Json, NodeError
from ..base.files import read, remove_if_empty, remove_unedited, scratch_folder, text_hash
from ..base.programs import run, tail
from ..base.records import exclusive, load_state, mark_owned
from ..system import package_store
from . import state

SECONDS = 300
# Its folder also has the lists that users add.
MOUNT_LIST = Path("/etc/ascend-docker-runtime.d/base.list")


@exclusive()
def install(package: str, sha256: str, version: str, accept_eula: bool, work_dir: str) -> None:
    before = state.runtime_version() if (state.RUNTIME_DIR / "ascend-docker-runtime").exists() else ""
    if before.lower() == version:
        return
    if not before:
        mark_owned("runtime")
    with scratch_folder(work_dir) as folder:
        (installer,) = package_store.unpack(package, sha256, folder, ".run")
        # The installer rewrites whatever file it is given. The Docker scene accepts the simplest one,
        # and installs the same programs as the containerd scene.
        config = folder / "daemon.json"
        config.write_text("{}\n")
        argv = ["bash", str(installer), "--install", "--install-scene=docker", f"--config-file-path={config}"]
        # The licence prompt loops on end of input, so it always gets an answer.
        answer = "Y\n" if accept_eula else "N\n"
        output = run(argv, SECONDS, {"TMPDIR": str(folder)}, stdin=answer)
    if not before or "mount_list" in load_state("owned"):
        mark_owned("mount_list", text_hash(read(MOUNT_LIST)))
    if output.code or state.runtime_version() in ("", before):
        raise NodeError(
            f"{package} installed nothing (exit code {output.code}). If it asks for licence terms "
            f"to be accepted, read them and set npu_accept_eula=true. End of its output:\n{tail(output.text)}"
        )


def remove(owned: Json) -> None:
    """The vendor's own uninstaller would also edit Docker's configuration, which it never wrote."""
    if owned.get("runtime"):
        shutil.rmtree(state.RUNTIME_DIR, ignore_errors=True)
        # 0.2.0 recorded no hash.
        remove_unedited(MOUNT_LIST, owned.get("mount_list", text_hash(read(MOUNT_LIST))))
        remove_if_empty(MOUNT_LIST.parent)
