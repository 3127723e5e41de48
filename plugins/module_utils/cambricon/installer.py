"""Installs and removes Cambricon's driver package, and undoes what its scripts loosen."""

from __future__ import annotations

import platform
from pathlib import Path

from ..base.errors import Json, NodeError
from ..base.files import back_up, read, remove, write_text
from ..base.programs import tail
from ..base.records import REBOOT_REQUEST, load_state, save_state
from ..system import kernels, os_packages, package_store
from . import state

APT_SETTINGS = Path("/etc/apt/apt.conf.d/99update-notifier")
NO_SANDBOX = 'APT::Sandbox::User "root";'
MODULE_OPTIONS = Path("/etc/modprobe.d/cambricon-drv.conf")


def installers(packages: list[Json], parts: list[str], folder: Path) -> dict[str, Path]:
    name = packages[0]["package"]
    return {"driver": package_store.unpack(name, packages[0]["sha256"], folder, Path(name).suffix)[0]}


def run_installer(part: str, installer: Path, options: Json, folder: Path) -> None:
    # Kept on disk, as after an interrupted install the file no longer shows what it was.
    before = load_state("mlu_install") or {
        "existed": APT_SETTINGS.exists(),
        "sandboxed": NO_SANDBOX not in read(APT_SETTINGS),
        "options": [line for line in read(MODULE_OPTIONS).splitlines() if line.strip()[:1] not in ("", "#")],
    }
    save_state("mlu_install", before)
    if MODULE_OPTIONS.exists():
        back_up(MODULE_OPTIONS)
    tool = (
        ["dpkg", "--install"] if installer.suffix == ".deb" else ["rpm", "--upgrade", "--oldpackage", "--replacepkgs"]
    )
    environment = {"DEBIAN_FRONTEND": "noninteractive", "TMPDIR": str(folder)}
    try:
        output = os_packages.run_on_database([*tool, str(installer)], f"install {installer.name}", environment)
    finally:
        _restore_options(before.get("options", []))
        _tighten(before)
    # rpm only warns when a package's script fails.
    if output.code or not kernels.has_driver(platform.release(), state.MODULES):
        logs = [output.text, *(read(path) for path in Path("/var/lib/dkms").glob("*mlu*/*/build/make.log"))]
        ends = "\n".join(tail(text) for text in logs)
        raise NodeError(
            f"{installer.name} left no module for this kernel; use a release made for this system. "
            f"End of its output and DKMS's log:\n{ends}"
        )
    REBOOT_REQUEST.touch()


def _restore_options(lines: list[str]) -> None:
    """The package overwrites the file. Of two values for an option, the kernel takes the later."""
    present = read(MODULE_OPTIONS).splitlines()
    lost = [line for line in lines if line not in present]
    if lost:
        write_text(MODULE_OPTIONS, "\n".join([*present, *lost, ""]))


def _tighten(before: Json) -> None:
    for path in state.loose_files():
        path.chmod(0o755)
    if before["sandboxed"] and NO_SANDBOX in read(APT_SETTINGS):
        APT_SETTINGS.write_text(APT_SETTINGS.read_text().replace(NO_SANDBOX + "\n", ""))
        if not before["existed"]:
            remove(APT_SETTINGS)
    save_state("mlu_install", {})


def remove_driver() -> bool:
    name, __ = state.package()
    if not name:
        return False
    tool = ["dpkg", "--purge"] if os_packages.manager() == "apt" else ["rpm", "--erase"]
    output = os_packages.run_on_database([*tool, name], f"remove {name}")
    if output.code:
        raise NodeError(f"{name} could not be removed:\n{tail(output.text)}")
    if state.CARDS.parent.is_dir():
        REBOOT_REQUEST.touch()
    return True
