"""Installs and removes Cambricon's driver package, and undoes what its scripts loosen."""

from __future__ import annotations

import platform
from pathlib import Path

from ..base.errors import Json, NodeError
from ..base.files import back_up, read, remove
from ..base.programs import TIMED_OUT, run, tail
from ..base.records import REBOOT_REQUEST, load_state, save_state
from ..system import kernels, os_packages, package_store
from . import state

APT_SETTINGS = Path("/etc/apt/apt.conf.d/99update-notifier")
NO_SANDBOX = 'APT::Sandbox::User "root";'
MODULE_OPTIONS = Path("/etc/modprobe.d/cambricon-drv.conf")


def installers(packages: list[Json], parts: list[str], folder: Path) -> dict[str, Path]:
    name = packages[0]["package"]
    return {"driver": package_store.unpack(name, packages[0]["sha256"], folder, Path(name).suffix)[0]}


def run_installer(part: str, installer: Path, options: Json, folder: Path, timeout: int | None) -> None:
    # Kept on disk, as after an interrupted install the file no longer shows what it was.
    before = load_state("mlu_install") or {
        "existed": APT_SETTINGS.exists(),
        "sandboxed": NO_SANDBOX not in read(APT_SETTINGS),
    }
    save_state("mlu_install", before)
    if MODULE_OPTIONS.exists():
        back_up(MODULE_OPTIONS)
    tool = (
        ["dpkg", "--install"] if installer.suffix == ".deb" else ["rpm", "--upgrade", "--oldpackage", "--replacepkgs"]
    )
    output = run([*tool, str(installer)], timeout, {"DEBIAN_FRONTEND": "noninteractive", "TMPDIR": str(folder)})
    _tighten(before)
    # rpm only warns when a package's script fails.
    if output.code or not kernels.has_driver(platform.release(), state.MODULES):
        cause = f"was stopped after {timeout} s" if output.code == TIMED_OUT else "left no module for this kernel"
        logs = [output.text, *(read(path) for path in Path("/var/lib/dkms").glob("*mlu*/*/build/make.log"))]
        ends = "\n".join(tail(text) for text in logs)
        raise NodeError(
            f"{installer.name} {cause}; use a release made for this system. End of its output and DKMS's log:\n{ends}"
        )
    REBOOT_REQUEST.touch()


def _tighten(before: Json) -> None:
    for path in state.loose_files():
        path.chmod(0o755)
    if before["sandboxed"] and NO_SANDBOX in read(APT_SETTINGS):
        APT_SETTINGS.write_text(APT_SETTINGS.read_text().replace(NO_SANDBOX + "\n", ""))
        if not before["existed"]:
            remove(APT_SETTINGS)
    save_state("mlu_install", {})


def remove_driver(timeout: int) -> bool:
    name, __ = state.package()
    if not name:
        return False
    output = run(["dpkg", "--purge", name] if os_packages.manager() == "apt" else ["rpm", "--erase", name], timeout)
    if output.code:
        raise NodeError(f"{name} could not be removed:\n{tail(output.text)}")
    if state.CARDS.parent.is_dir():
        REBOOT_REQUEST.touch()
    return True
