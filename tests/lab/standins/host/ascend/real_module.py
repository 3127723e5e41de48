"""In a guest with a kernel of its own, the driver is a real module, which real DKMS builds."""

import subprocess
from pathlib import Path

from . import node

NAME = "drv_pcie_host"
DKMS_CONF = f'BUILT_MODULE_NAME[0]="{NAME}"\nDEST_MODULE_LOCATION[0]="/updates"\n'


def is_wanted():
    return node.hardware().get("own_kernel", False)


def _run(*command):
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)


def write_source(folder, version):
    node.write(folder / f"{NAME}.c", (node.FILES / "module.c").read_text().replace("@VERSION@", version))
    node.write(folder / "Makefile", f"obj-m := {NAME}.o\n")
    with (folder / "dkms.conf").open("a") as conf:
        conf.write(DKMS_CONF)


def dkms_install(module, release):
    return _run("dkms", "install", module, "-k", release)


def installed_version(release):
    found = _run("modinfo", "--set-version", release, "--field", "version", NAME)
    return None if found.returncode else found.stdout.strip()


def remove(release):
    for path in Path("/lib/modules", release, "updates").rglob(f"{NAME}.ko*"):
        path.unlink()
        _run("depmod", release)


def load():
    subprocess.run(["modprobe", NAME], check=True)


def unload():
    _run("rmmod", NAME)
