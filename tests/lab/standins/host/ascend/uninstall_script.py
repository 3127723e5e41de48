"""script/uninstall.sh of the driver and of the firmware."""

from . import driver_installer, firmware_installer, node
from .installer import numbered


def main(args):
    component, *flags = args
    installer = {"driver": driver_installer, "firmware": firmware_installer}[component]

    def operation():
        node.record(f"{component}-uninstall", flags)
        if unknown := set(flags) - {"--quiet", "--force"}:
            raise numbered(4, f"Unrecognized parameters: {' '.join(sorted(unknown))}")
        installer.uninstall(flags)
        # Unlike the .run file, the script exits 0 when a reboot is needed.
        return 0

    return installer.console.run(operation)
