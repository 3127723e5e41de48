"""Runs npu-smi in a container, on a host that has an engine and no Kubernetes."""

from __future__ import annotations

import uuid
from pathlib import Path

from ..base.errors import Json, NodeError
from ..base.programs import Output, run, tail
from ..engines import running
from ..engines.images import full_reference
from ..system import machine
from .state import RUNTIME_DIR

# An error with a code of its own is no evidence against a release, and so starts no rollback.
NO_IMAGE = "container"


def _failure(image: str, output: Output, code: str = "") -> NodeError:
    return NodeError(
        f"npu-smi in a container of {image} exited with {output.code}: {tail(output.text, 5)}\n"
        "The host's driver works, so check npu_validation_image and the Ascend runtime.",
        code,
    )


def _run_npu_smi(engine: Json, image: str, chip_index: int, script: str, timeout: int) -> Output:
    devices = sorted(int(path.name[len("davinci") :]) for path in Path("/dev").glob("davinci[0-9]*"))
    if chip_index >= len(devices):
        return Output(1, f"the host has {len(devices)} /dev/davinciN devices")
    name = f"npuops-validation-{uuid.uuid4().hex[:8]}"
    options = ["--rm", "--env", f"ASCEND_VISIBLE_DEVICES={devices[chip_index]}"]
    if engine["kind"] == "docker":
        options += ["--name", name, "--runtime", "ascend", "--network", "none", "--entrypoint", "/bin/sh"]
        try:
            output = run(["docker", "run", *options, image, "-c", script], timeout)
        finally:
            run(["docker", "rm", "--force", name])
        if output.code and run(["docker", "image", "inspect", image]).code:
            raise _failure(image, output, code=NO_IMAGE)
        return output
    image = full_reference(image)
    spaces = run([*engine["client"], "namespaces", "ls", "-q"]).text.split()
    holding = (
        space for space in spaces if image in run([*engine["client"], "-n", space, "images", "ls", "-q"]).text.split()
    )
    space = next(holding, "")
    ctr = [*engine["client"], "-n", space or "default"]
    pull = Output(0, "") if space else run([*ctr, "images", "pull", image], timeout)
    if pull.code:
        raise _failure(image, pull, code=NO_IMAGE)
    options += ["--runc-binary", str(RUNTIME_DIR / "ascend-docker-runtime")]
    try:
        return run([*ctr, "run", *options, image, name, "/bin/sh", "-c", script], timeout)
    finally:
        run([*ctr, "tasks", "rm", "--force", name])
        run([*ctr, "containers", "rm", name])


def check(kind: str, image: str, script: str, chip_index: int, timeout: int) -> str:
    """What the script printed."""
    output = _run_npu_smi(running.observe(machine.processes())[kind], image, chip_index, script, timeout)
    if output.code:
        raise _failure(image, output)
    return output.text
