"""Acme's cards, on the node. Its package is a script that writes /opt/acme, and each boot loads that into /run."""

import shutil
from pathlib import Path

from ..base.errors import NodeError
from ..base.files import read
from ..base.programs import run
from ..base.records import REBOOT_REQUEST
from ..system import package_store
from ..system.vendors import HostVendor

INSTALLED, LOADED = Path("/opt/acme"), Path("/run/acme")


class Acme(HostVendor):
    modules = ("acme.ko",)
    device_prefix = "/dev/acme"

    def observe_driver(self):
        return {
            "root": str(INSTALLED),
            "version": self.driver_version(),
            "loaded": LOADED.exists(),
            "running": read(LOADED / "version"),
            "health": read(LOADED / "health"),
        }

    def driver_version(self):
        return read(INSTALLED / "version")

    def installers(self, packages, parts, folder):
        return {"driver": package_store.unpack(packages[0]["package"], packages[0]["sha256"], folder, ".sh")[0]}

    def run_installer(self, part, installer, options, folder):
        output = run(["sh", str(installer)], None)
        if output.code:
            raise NodeError(output.text)
        REBOOT_REQUEST.touch()

    def remove_driver(self):
        shutil.rmtree(INSTALLED)
        Path("/etc/tmpfiles.d/acme.conf").unlink()
        REBOOT_REQUEST.touch()
        return True


VENDOR = Acme()
