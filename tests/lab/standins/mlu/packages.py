"""Builds the stand-in driver packages with the real dpkg-deb and rpmbuild."""

import hashlib
import platform
import tempfile
from pathlib import Path

from ...paths import write
from ...process import call

VERSIONS = ("5.10.22", "5.10.29", "5.10.30")
PLUGIN_IMAGE = "registry.lab.test/cambricon-device-plugin:v2.0.23"
EXPORTER_IMAGE = "registry.lab.test/cambricon-mlu-exporter:v2.0.22"
HAMI_IMAGES = {version: f"registry.lab.test/projecthami/hami:v{version}" for version in ("2.7.0", "2.7.1")}
SCRIPT = "/usr/libexec/lab/python3 /opt/lab/mlu/driver.py"


def build(dest):
    """Write them into dest, and return them as npu_mlu_packages takes them."""
    for version in VERSIONS:
        with tempfile.TemporaryDirectory() as work:
            _deb(Path(work), dest, version)
            _rpm(Path(work), dest, version)
    return [
        {"package": path.name, "sha256": hashlib.sha256(path.read_bytes()).hexdigest()}
        for path in sorted(dest.glob("cambricon-*"))
    ]


def _deb(work, dest, version):
    name, tree = "cambricon-mlu-driver-ubuntu20.04", work / "deb"
    arch = {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()]
    write(tree / f"usr/src/{name}-{version}/load_auto", "#!/bin/sh\n", 0o755)
    fields = f"Package: {name}-dkms\nVersion: {version}\nArchitecture: {arch}\nDepends: dkms\n"
    write(tree / "DEBIAN/control", f"{fields}Maintainer: Lab <lab@lab.test>\nDescription: Stand-in\n")
    write(tree / "DEBIAN/postinst", f"#!/bin/sh\n{SCRIPT} configure {name} {version}\n", 0o755)
    write(tree / "DEBIAN/prerm", f"#!/bin/sh\n{SCRIPT} remove\n", 0o755)
    call("dpkg-deb", "--root-owner-group", "-Zgzip", "--build", tree, dest)


def _rpm(work, dest, version):
    name = "cambricon-mlu-driver-centos7"
    folder = f"/usr/src/{name}-{version}"
    spec = [
        *(f"Name: {name}", f"Version: {version}", "Release: 1", "Summary: Stand-in", "License: GPL-3.0-or-later"),
        *(
            "AutoReqProv: no",
            "Requires: dkms gcc make pciutils kernel-devel kernel-headers",
            "%description",
            "Stand-in",
        ),
        *("%install", f"install -D /dev/null %{{buildroot}}{folder}/load_auto", "%files", folder),
        *("%post -p /bin/bash", f"{SCRIPT} configure {name} {version}"),
        *("%preun -p /bin/bash", f'[ "$1" != 0 ] || {SCRIPT} remove'),
    ]
    macros = {"_topdir": work, "_dbpath": work / "db", "_rpmdir": work, "__os_install_post": "%{nil}"}
    defines = [f"--define={key} {value}" for key, value in macros.items()]
    call("rpmbuild", "-bb", *defines, write(work / "driver.spec", "\n".join(spec) + "\n"))
    (built,) = work.glob("*/*.rpm")
    (dest / built.name).write_bytes(built.read_bytes())
