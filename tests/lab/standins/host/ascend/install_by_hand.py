"""Installs a bundle's driver and firmware as an administrator would have, before anyone ran a playbook."""

import argparse
import platform
import subprocess
import tempfile
import zipfile
from pathlib import Path

from . import board, driver_tree, kernel, node

ACCOUNT = "HwHiAiUser"
PACKAGES = ["tar", "gzip", "unzip", "net-tools", "pciutils", "gcc", "make", "dkms", "e2fsprogs", "kmod"]


def main(args):
    parser = argparse.ArgumentParser(prog="install-by-hand", description=__doc__)
    parser.add_argument("zip", type=Path)
    parser.add_argument("--no-reboot", action="store_true", help="leave the flashed firmware waiting for a reboot")
    parser.add_argument("--install-path", default=driver_tree.DEFAULT_PATH)
    options = parser.parse_args(args)
    _install_prerequisites()
    with tempfile.TemporaryDirectory() as folder:
        with zipfile.ZipFile(options.zip) as outer:
            (inner_name,) = (name for name in outer.namelist() if name.endswith(".zip"))
            with zipfile.ZipFile(outer.extract(inner_name, folder)) as inner:
                inner.extractall(folder)
        _run(folder, "*-driver_*_linux-*.run", "--install-for-all", f"--install-path={options.install_path}")
        if not node.hardware()["vm"]:
            _run(folder, "*-firmware_*.run")
    if not options.no_reboot:
        # The effect of the administrator's reboot, without the wait.
        board.activate_firmware()
        kernel.load(driver_tree.installed_version(), driver_tree.location())


def _install_prerequisites():
    if platform.freedesktop_os_release()["ID"] in ("ubuntu", "debian"):
        extra = ["procps", "udev", f"linux-headers-{kernel.RELEASE}"]
        subprocess.run(["apt-get", "-q", "update"], check=True)
        subprocess.run(["apt-get", "-qy", "install", *PACKAGES, *extra], check=True)
    else:
        extra = [
            "which",
            "procps-ng",
            "systemd-udev",
            f"kernel-devel-{kernel.RELEASE}",
            f"kernel-headers-{kernel.RELEASE}",
        ]
        subprocess.run(["dnf", "-qy", "install", *PACKAGES, *extra], check=True)
    if subprocess.run(["id", ACCOUNT], capture_output=True).returncode:
        subprocess.run(["useradd", "--user-group", "--create-home", "--shell", "/bin/bash", ACCOUNT], check=True)


def _run(folder, pattern, *flags):
    (package,) = Path(folder).glob(pattern)
    subprocess.run(["bash", package, "--nox11", "--full", "--quiet", *flags], check=True)
