"""Cambricon's MLUs, on the node."""

from __future__ import annotations

from ..base.errors import Json
from ..system.vendors import HostVendor
from . import installer, modes, state


class Cambricon(HostVendor):
    modules = state.MODULES
    device_prefix = "/dev/cambricon"
    tool = "cnmon"

    observe_driver = staticmethod(state.observe)
    driver_version = staticmethod(state.driver_version)
    installers = staticmethod(installer.installers)
    run_installer = staticmethod(installer.run_installer)
    remove_driver = staticmethod(installer.remove_driver)

    def build_environment(self, kernel: str) -> dict[str, str]:
        # Its Makefile takes `uname -r` unless this is set, and its dkms.conf does not set it.
        return {"KERNEL_UNAME": kernel}

    def remove_software(self, owned: Json) -> None:
        modes.remove_unit()


VENDOR = Cambricon()
