"""Runs Huawei's Ascend Docker Runtime installer without letting it near the engine's configuration."""

from __future__ import annotations

from . import ascend_state, package_store
from .host import Json, NodeError, claim, run, scratch_folder, tail

SECONDS = 300


def install(request: Json) -> Json:
    before = ascend_state.runtime_version() if (ascend_state.RUNTIME_DIR / "ascend-docker-runtime").exists() else ""
    if before.lower() == request["version"]:
        return {"changed": False}
    if not before:
        claim("runtime")
    with scratch_folder(request["work_dir"]) as folder:
        (installer,) = package_store.unpack(request["package"], request["sha256"], folder, ".run")
        # The installer rewrites whatever file it is given. The Docker scene accepts the simplest one,
        # and installs the same programs as the containerd scene.
        config = folder / "daemon.json"
        config.write_text("{}\n")
        argv = ["bash", str(installer), "--install", "--install-scene=docker", f"--config-file-path={config}"]
        # The licence prompt loops on end of input, so it always gets an answer.
        answer = "Y\n" if request["accept_eula"] else "N\n"
        output = run(argv, SECONDS, {"TMPDIR": str(folder)}, stdin=answer)
    if output.code or ascend_state.runtime_version() in ("", before):
        raise NodeError(
            f"{request['package']} installed nothing (exit code {output.code}). If it asks for licence terms "
            f"to be accepted, read them and set npu_accept_eula=true. End of its output:\n{tail(output.text)}"
        )
    return {"changed": True}
