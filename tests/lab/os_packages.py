"""Real apt and dnf repositories of small stand-in packages."""

import platform
import re
import shutil
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from . import rootfs
from .paths import LAB, cached, write
from .process import call

TOOLS = LAB / "node/tools"
RUNNING_KERNEL = platform.release()
SECOND_KERNEL = "99.0.0-lab"
NEWEST_KERNEL = "99.1.0-lab"
PROGRAMS = {
    "dkms": ["sbin/dkms"],
    "e2fsprogs": ["bin/chattr", "bin/lsattr"],
    "ed": ["bin/ed"],
    "gcc": ["bin/gcc"],
    "jq": ["bin/jq"],
    "kmod": ["sbin/depmod", "sbin/insmod", "sbin/lsmod", "sbin/modinfo", "sbin/modprobe", "sbin/rmmod"],
    "make": ["bin/make"],
    "net-tools": ["sbin/ifconfig", "bin/netstat", "sbin/route"],
    "nginx": ["sbin/nginx"],
    "patch": ["bin/patch"],
    "pciutils": ["bin/lspci"],
    "procps": ["bin/free", "bin/ps"],
    "udev": ["bin/udevadm"],
    "unzip": ["bin/unzip"],
    "wget": ["bin/wget"],
}
BUSYBOX_APPLETS = {"free", "ifconfig", "netstat", "ps", "route", "unzip", "wget"}
RPM_NAMES = {"procps": "procps-ng", "udev": "systemd-udev"}
NEEDS = {"dkms": "patch", "patch": "ed"}
# The image has their programs, so a dnf node starts with these installed.
BASE_RPMS = ["bash", "gzip", "shadow-utils", "tar", "util-linux", "which"]
EMPTY_RPMS = ["chkconfig", "elfutils-libelf-devel"]
VERSIONLOCK = "lib/python3/dist-packages/dnf-plugins/versionlock.py"


@dataclass
class Package:
    name: str
    version: str = "999-1"  # Above any that the image's own packages declare a conflict with.
    files: dict = field(default_factory=dict)  # Path under /usr: text, or the Path that it links to.
    rpm_tags: tuple = ()


def repositories():
    """A folder with apt/ and dnf/, and in base/ the packages that a dnf node starts with."""
    return cached("repositories", [Path(__file__), TOOLS, RUNNING_KERNEL, rootfs.OPTIONS], _build)


def _build(folder):
    # Not under the checkout: rpmbuild's scripts break on a path with spaces.
    with tempfile.TemporaryDirectory() as work:
        _fill(folder, Path(work))


def _fill(folder, work):
    kernels = (RUNNING_KERNEL, SECOND_KERNEL, NEWEST_KERNEL)
    tools = {name: _tool_files(programs) for name, programs in PROGRAMS.items()}
    tools["nginx"]["lib/systemd/system/nginx.service"] = (
        "[Service]\nExecStart=/usr/sbin/nginx\n[Install]\nWantedBy=multi-user.target\n"
    )
    debs = [Package(name, files=files) for name, files in tools.items() if files]
    debs += [Package(f"linux-headers-{release}", files=_headers(release)) for release in kernels[:2]]
    _apt_repository(folder / "apt", work, debs)

    base = [Package(name, rpm_tags=("Provides: /bin/bash",) * (name == "bash")) for name in BASE_RPMS]
    base += _kernel_rpms("kernel", RUNNING_KERNEL, {})
    rpms = [Package(RPM_NAMES.get(name, name), files=files) for name, files in tools.items()]
    rpms += [Package(name) for name in EMPTY_RPMS]
    plugin = {VERSIONLOCK: (rootfs.debian() / "usr" / VERSIONLOCK).read_text()}
    rpms.append(Package("python3-dnf-plugin-versionlock", files=plugin))
    for release in kernels:
        rpms += _kernel_rpms("kernel-devel", release, _headers(release))
        rpms += _kernel_rpms("kernel-headers", release, {"include/linux/version.h": f"/* {release} */\n"})
    _build_rpms(folder / "base", work, base)
    shutil.copytree(folder / "base", folder / "dnf")
    _build_rpms(folder / "dnf", work, rpms)
    call("createrepo_c", "--general-compress-type=gz", folder / "dnf")


def _tool_files(programs):
    return {path: _program(Path(path).name) for path in programs if not (rootfs.debian() / "usr" / path).exists()}


def _program(name):
    if name == "dkms":
        return Path("/opt/lab/host/bin/dkms")
    if name == "nginx":
        return Path("/usr/lib/nginx.real")
    if name in BUSYBOX_APPLETS:
        return Path("/bin/busybox")
    return (TOOLS / (name if (TOOLS / name).exists() else "placeholder")).read_text()


def _headers(release):
    return {f"lib/modules/{release}/build/Makefile": f"KERNELRELEASE = {release}\n"}


def _kernel_rpms(name, release, files):
    """Packages that NAME-$(uname -r) finds, although this machine's release need not be RPM's VERSION-RELEASE."""
    version, _, rest = release.partition("-")
    label = f"{version}-{re.sub(r'[^A-Za-z0-9.]', '_', rest) or 1}"
    tags = [f"Provides: {name}-uname-r = {release}", f"Provides: {name}-{release}"]
    # On openEuler, one kernel-devel takes the place of another.
    if name == "kernel":
        tags.append("Provides: installonlypkg(kernel)")
    packages = [Package(name, label, files, tuple(tags))]
    if "-" in rest:
        # RPM reads NAME-1.2-a-b as version a-b of a package NAME-1.2.
        alias, *alias_version = f"{name}-{release}".rsplit("-", 2)
        packages.append(Package(alias, "-".join(alias_version), rpm_tags=(f"Requires: {name} = {label}",)))
    return packages


def _tree(work, package):
    tree = work / "tree"
    shutil.rmtree(tree, ignore_errors=True)
    tree.mkdir(parents=True)
    for name, content in package.files.items():
        path = tree / "usr" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Path):
            path.symlink_to(content)
        else:
            write(path, content, 0o755 if content.startswith("#!") else 0o644)
    return tree


def _apt_repository(folder, work, packages):
    folder.mkdir()
    for package in packages:
        tree = _tree(work, package)
        fields = f"Package: {package.name}\nVersion: {package.version}\nArchitecture: all\n"
        fields += f"Depends: {NEEDS[package.name]}\n" if package.name in NEEDS else ""
        write(tree / "DEBIAN/control", f"{fields}Maintainer: Lab <lab@lab.test>\nDescription: Stand-in\n")
        call("dpkg-deb", "--root-owner-group", "-Zgzip", "--build", tree, folder)
    write(folder / "Packages", call("apt-ftparchive", "packages", ".", cwd=folder))
    write(folder / "Release", call("apt-ftparchive", "release", ".", cwd=folder))


def _build_rpms(folder, work, packages):
    macros = {
        "_topdir": work,
        "_dbpath": work / "db",
        "_rpmdir": folder,
        "_rpmfilename": "%%{NAME}-%%{VERSION}-%%{RELEASE}.%%{ARCH}.rpm",
        "__os_install_post": "%{nil}",
        "_wrong_version_format_terminate_build": 0,
    }
    for package in packages:
        version, release = package.version.split("-")
        spec = [
            *(f"Name: {package.name}", f"Version: {version}", f"Release: {release}", *package.rpm_tags),
            *([f"Requires: {NEEDS[package.name]}"] if package.name in NEEDS else []),
            *("Summary: Stand-in", "License: GPL-3.0-or-later", "AutoReqProv: no", "%description", "Stand-in"),
            *("%install", "mkdir -p %{buildroot}", f'cp -a "{_tree(work, package)}/." %{{buildroot}}'),
            *("%files", *(f"/usr/{name}" for name in package.files)),
        ]
        defines = [f"--define={name} {value}" for name, value in macros.items()]
        call("rpmbuild", "-bb", *defines, write(work / "package.spec", "\n".join(spec) + "\n"))
