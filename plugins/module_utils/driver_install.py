"""Runs Huawei's driver and firmware installers, and explains what they answer."""

from __future__ import annotations

import re
import shutil
import time
from pathlib import Path

from . import ascend_state, package_store
from .host import (
    REBOOT_REQUEST,
    TIMED_OUT,
    Json,
    NodeError,
    Output,
    load_state,
    read,
    read_assignments,
    run,
    save_state,
    scratch_folder,
    tail,
)

INSTALL_LOG = Path("/var/log/ascend_seclog/ascend_install.log")
DKMS_TREE = Path("/var/lib/dkms/davinci_ascend")
REBOOT_NEEDED = 2
INSTALLED = re.compile(r"package (installed|upgraded) successfully|finished!")
WANTS_REBOOT = re.compile(r"Reboot (needed|now)|can not be removed|some chips not ready|Device startup (fail|timeout)")
CAUSES = (
    ("davinci nodes are occupied", "a process holds the cards; stop it"),
    ("The list of missing tools", "tools that it needs are missing; install those that it lists"),
    ("Drv_dkms_env_check failed", "the build tools or this kernel's headers are missing; install them"),
    ("Dkms install failed|Driver_ko_install failed", "the module did not build; use a release made for this kernel"),
    ("Arch mismatch", "the package is for another architecture; correct npu_releases"),
    ("free space only|No space left", "the disk is full; free some space"),
    ("is not allowed in this device", "this board refuses so old a driver; choose a newer npu_driver_version"),
    ("retry after uninstall and reboot", "it stopped midway; uninstall the driver and reboot"),
    ("ERR_NO:0x0003", "it refuses the install path; it and its parents must belong to root"),
    ("ERR_NO:0x0004", "it refuses a flag; check npu_driver_install_args"),
    ("ERR_NO:0x009[16]", "its account is missing or not in its group; run the npu_prereqs role"),
    ("ERR_NO:0x0093", "it needs root; let Ansible become root"),
    ("ERR_NO:0x0094", "another installer is running; let that finish"),
    ("ERR_NO:0x0095", "the last install used another account; set npu_driver_user to that one"),
    ("Extraction failed|Decompression failed", "it could not unpack itself; install tar and gzip"),
)


def install(request: Json) -> Json:
    """Bring each part to the version, in order. What is on record as done is skipped, so nothing is flashed twice."""
    deadline = time.monotonic() + request["timeout"]
    version, journal, history = request["version"], load_state("install"), load_state("driver")
    if not ascend_state.driver_version() and not journal:
        history = {}
    if request["replaces"]:
        history = {
            "flashed": request["replaces"]["version"],
            **history,
            "previous": {**request["replaces"], "replaced_by": version},
        }
    begun = journal.get("remaining", [])[:1]
    done = {
        "driver": ascend_state.driver_version().lower() == version and not request["repair"] and "driver" not in begun,
        "firmware": history.get("flashed") == version,
    }
    parts = [part for part in request["parts"] if not done[part]]
    with scratch_folder(request["work_dir"]) as folder:
        installers = _installers(request["packages"], parts, folder) if parts else {}
        for index, part in enumerate(parts):
            history["ours"] = history.get("ours") or not request["repair"]
            # A flash that is cut short leaves the card with no known firmware.
            save_state("driver", {**history, "flashed": ""} if part == "firmware" else history)
            save_state("install", {"version": version, "remaining": parts[index:]})
            _run_installer(part, installers[part], request, folder, deadline - time.monotonic())
            if part == "firmware":
                history["flashed"] = version
            save_state("driver", history)
    save_state("install", {})
    return {"changed": bool(parts), "installed": parts}


def _installers(packages: list[Json], parts: list[str], folder: Path) -> dict[str, Path]:
    files = [
        path for item in packages for path in package_store.unpack(item["package"], item["sha256"], folder, ".run")
    ]
    chosen = {}
    for part in parts:
        # A hot patch is named like the driver.
        matches = [path for path in files if f"{part}_" in path.name and "_sph" not in path.name]
        if len(matches) != 1:
            names = ", ".join(path.name for path in files) or "no .run file"
            raise NodeError(f"Expected one {part} installer, and found: {names}. Check the entry in npu_releases.")
        chosen[part] = matches[0]
    return chosen


def _run_installer(part: str, installer: Path, request: Json, folder: Path, seconds: float) -> None:
    if part == "driver" and not ascend_state.driver_version():
        # A failed build's tree fails every later one.
        shutil.rmtree(DKMS_TREE, ignore_errors=True)
    argv = ["bash", str(installer), "--nox11", *_flags(part, request), "--quiet"]
    code, text = run(argv, max(seconds, 1), {"TMPDIR": str(folder)})
    output = Output(code, re.sub(r"\x1b\[[0-9;]*m", "", text))
    if not succeeded(output):
        raise NodeError(_report(part, output, request["timeout"]))
    if output.code == REBOOT_NEEDED or WANTS_REBOOT.search(output.text):
        REBOOT_REQUEST.touch()


def _flags(part: str, request: Json) -> list[str]:
    if part == "firmware":
        recorded = "Firmware_Install_Type" in read_assignments(ascend_state.INSTALL_INFO)
        return ["--upgrade" if recorded else "--full"]
    if ascend_state.driver_version():
        return ["--upgrade"]
    return [
        "--full",
        f"--install-path={request['install_path']}",
        f"--install-username={request['user']}",
        f"--install-usergroup={request['group']}",
        *request["arguments"],
    ]


def succeeded(output: Output) -> bool:
    # bash and the archive's own unpacking exit 2 as well, and a declined prompt exits 0.
    said_so = INSTALLED.search(output.text) or WANTS_REBOOT.search(output.text)
    return output.code in (0, REBOOT_NEEDED) and bool(said_so)


def explain(output: Output, timeout: int) -> str:
    if output.code == TIMED_OUT:
        return f"it was stopped after {timeout} s; raise npu_install_timeout if it was still working"
    known = (cause for pattern, cause in CAUSES if re.search(pattern, output.text))
    return next(known, f"it exited with {output.code} and did not report success")


def _report(part: str, output: Output, timeout: int) -> str:
    logs = {"its output": output.text, str(INSTALL_LOG): read(INSTALL_LOG)}
    logs.update({str(path): read(path) for path in DKMS_TREE.glob("*/build/make.log")})
    ends = [f"End of {name}:\n{tail(text)}" for name, text in logs.items() if text.strip()]
    return "\n".join([f"The {part} installer failed: {explain(output, timeout)}, then run again.", *ends])
