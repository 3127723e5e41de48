"""Runs Huawei's Ascend Docker Runtime installer without letting it near the engine's configuration."""

from __future__ import annotations

from ..base.errors import NodeError
from ..base.files import scratch_folder
from ..base.programs import run, tail
from ..base.records import exclusive, mark_owned
from ..system import package_store
from . import state

SECONDS = 300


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
    if output.code or state.runtime_version() in ("", before):
        raise NodeError(
            f"{package} installed nothing (exit code {output.code}). If it asks for licence terms "
            f"to be accepted, read them and set npu_accept_eula=true. End of its output:\n{tail(output.text)}"
        )
