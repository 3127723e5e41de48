"""Installs and removes Cambricon's driver package, and undoes what its scripts loosen."""

from __future__ import annotations

import platform
import shutil
import time
from pathlib import Path

from . import cambricon_state, kernels, os_packages, package_store
from .cambricon_state import driver_version
from .host import REBOOT_REQUEST, TIMED_OUT, Json, NodeError, load_state, read, remove, run, save_state, tail

__all__ = ["driver_version", "installers", "remove_driver", "run_installer"]

APT_SETTINGS = Path("/etc/apt/apt.conf.d/99update-notifier")
NO_SANDBOX = 'APT::Sandbox::User "root";'
MODULE_OPTIONS = Path("/etc/modprobe.d/cambricon-drv.conf")


def installers(packages: list[Json], parts: list[str], folder: Path) -> dict[str, Path]:
    name = packages[0]["package"]
    return {"driver": package_store.unpack(name, packages[0]["sha256"], folder, Path(name).suffix)[0]}


def run_installer(part: str, installer: Path, request: Json, folder: Path, seconds: float) -> None:
    # Kept on disk, as after an interrupted install the file no longer shows what it was.
    before = load_state("mlu_install") or {
        "existed": APT_SETTINGS.exists(),
        "sandboxed": NO_SANDBOX not in read(APT_SETTINGS),
    }
    save_state("mlu_install", before)
    if MODULE_OPTIONS.exists():
        shutil.copy2(MODULE_OPTIONS, f"{MODULE_OPTIONS}.npuops-{time.strftime('%Y%m%dT%H%M%S')}.bak")
    tool = (
        ["dpkg", "--install"] if installer.suffix == ".deb" else ["rpm", "--upgrade", "--oldpackage", "--replacepkgs"]
    )
    output = run([*tool, str(installer)], max(seconds, 1), {"DEBIAN_FRONTEND": "noninteractive", "TMPDIR": str(folder)})
    _tighten(before)
    # rpm only warns when a package's script fails.
    if output.code or not kernels.has_driver(platform.release()):
        cause = (
            f"was stopped after {request['timeout']} s"
            if output.code == TIMED_OUT
            else "left no module for this kernel"
        )
        logs = [output.text, *(read(path) for path in Path("/var/lib/dkms").glob("*mlu*/*/build/make.log"))]
        ends = "\n".join(tail(text) for text in logs)
        raise NodeError(
            f"{installer.name} {cause}; use a release made for this system. End of its output and DKMS's log:\n{ends}"
        )
    REBOOT_REQUEST.touch()


def _tighten(before: Json) -> None:
    for path in cambricon_state.loose_files():
        path.chmod(0o755)
    if before["sandboxed"] and NO_SANDBOX in read(APT_SETTINGS):
        APT_SETTINGS.write_text(APT_SETTINGS.read_text().replace(NO_SANDBOX + "\n", ""))
        if not before["existed"]:
            remove(APT_SETTINGS)
    save_state("mlu_install", {})


def remove_driver(timeout: int) -> bool:
    name, __ = cambricon_state.package()
    if not name:
        return False
    output = run(["dpkg", "--purge", name] if os_packages.manager() == "apt" else ["rpm", "--erase", name], timeout)
    if output.code:
        raise NodeError(f"{name} could not be removed:\n{tail(output.text)}")
    if cambricon_state.CARDS.parent.is_dir():
        REBOOT_REQUEST.touch()
    return True
