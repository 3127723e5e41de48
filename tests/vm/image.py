"""The guest's Debian tree: real DKMS, a kernel with its headers, and two later kernels in a repository of its own."""

import platform
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from tests.lab import rootfs, tools
from tests.lab.paths import cached
from tests.lab.process import call


@dataclass(frozen=True)
class Architecture:
    debian: str
    qemu_package: str
    qemu_options: tuple
    console: str


ARCHITECTURES = {
    "x86_64": Architecture("amd64", "qemu-system-x86", ("-machine", "q35", "-cpu", "qemu64"), "ttyS0"),
    "aarch64": Architecture("arm64", "qemu-system-arm", ("-machine", "virt", "-cpu", "cortex-a72"), "ttyAMA0"),
}
PACKAGES = (
    "dbus dkms e2fsprogs gcc iproute2 kmod make net-tools openssh-server pciutils procps python3 systemd-sysv udev"
)
# Debian's cloud kernels find an NVMe disk by themselves, and to make an initrd under emulation takes minutes.
NO_INITRD = 'rm -f "$1"/etc/kernel/post*.d/*initramfs*'


def tree(machine):
    """Returns the tree, and the releases of its three kernels, oldest first."""
    tools.install_debian_packages([ARCHITECTURES[machine].qemu_package, "e2fsprogs"])
    folder = cached(f"guest-{machine}", [Path(__file__)], lambda folder: _bootstrap(folder, machine))
    return folder / "root", (folder / "kernels").read_text().split()


def _bootstrap(folder, machine):
    print(f"lab: building the {machine} guest", file=sys.stderr)
    architecture = ARCHITECTURES[machine].debian
    if machine != platform.machine():
        tools.install_debian_packages(["arch-test", "binfmt-support", "qemu-user-static"])
        call("update-binfmts", "--enable", f"qemu-{machine}")
    first, *later = kernels = _newest_kernels(folder, architecture)
    (folder / "kernels").write_text(" ".join(kernels))
    for_later = [name for release in later for name in _packages_of(release)]
    hooks = [
        NO_INITRD,
        # Only what they need beyond the first kernel is downloaded.
        f'chroot "$1" apt-get install --download-only --yes {" ".join(for_later)}',
        'mkdir "$1/srv/repo" && cd "$1/srv/repo" && mv "$1"/var/cache/apt/archives/*.deb .'
        " && apt-ftparchive packages . > Packages",
    ]
    include = ",".join([*PACKAGES.split(), "tiny-initramfs", *_packages_of(first)])
    options = [option for option in rootfs.OPTIONS if option.startswith(("--variant", "--keyring", "--dpkgopt"))]
    options += [
        f"--architectures={architecture}",
        f"--include={include}",
        *(f"--customize-hook={hook}" for hook in hooks),
    ]
    call("unshare", "--mount", "mmdebstrap", *options, "bookworm", folder / "root")


def _packages_of(release):
    return f"linux-image-{release}", f"linux-headers-{release}"


def _newest_kernels(folder, architecture):
    """Debian drops old kernels from its archive, so none is named here."""
    (folder / "lists/partial").mkdir(parents=True)
    settings = {
        "Dir::State::lists": folder / "lists",
        "Dir::Cache": folder / "lists",
        "Dir::State::status": "/dev/null",
    }
    settings |= {"APT::Architecture": architecture, "APT::Architectures": architecture}
    options = [f"-o{name}={value}" for name, value in settings.items()]
    call("apt-get", *options, "update")
    listed = call("apt-cache", *options, "pkgnames", "linux-headers-6.1.0-")
    numbers = sorted(map(int, re.findall(rf"-(\d+)-cloud-{architecture}$", listed, re.MULTILINE)))
    return [f"6.1.0-{number}-cloud-{architecture}" for number in numbers[-3:]]
