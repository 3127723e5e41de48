"""The dkms command, for the one module that the lab has. A module file holds the version it was built from."""

import argparse
import os
import shutil
import sys
from pathlib import Path

from . import driver_tree, kernel, node, real_module

NAME, VERSION = "davinci_ascend", "1.0"
SOURCE = Path(f"/usr/src/{NAME}-{VERSION}")
TREE = Path("/var/lib/dkms", NAME)
ADDED = TREE / VERSION
MAKE_LOG = ADDED / "build/make.log"
ARCH = os.uname().machine


class DkmsError(Exception):
    """Takes a message and the exit code."""


def module_folder(release):
    return Path("/lib/modules", release, "updates")


def has_headers(release):
    return Path("/lib/modules", release, "build").exists()


def installed_version(release):
    if real_module.is_wanted():
        return real_module.installed_version(release)
    return driver_tree.read_pairs(module_folder(release) / "drv_pcie_host.ko").get("version")


def built_kernels():
    return sorted(path.parent.name for path in ADDED.glob(f"*/{ARCH}"))


def write_source(driver_version):
    node.write(SOURCE / "dkms.conf", f'PACKAGE_NAME="{NAME}"\nPACKAGE_VERSION="{VERSION}"\nAUTOINSTALL="yes"\n')
    node.write(SOURCE / "driver_version", driver_version)
    if real_module.is_wanted():
        real_module.write_source(SOURCE, driver_version)


def compile_modules(release, folder):
    """Return whether the source compiled."""
    version, failing = (SOURCE / "driver_version").read_text(), node.fault("dkms_fails")
    if failing is True or version in (failing or []) or not (shutil.which("gcc") and shutil.which("make")):
        return False
    for name in kernel.MODULES:
        driver_tree.write_pairs(folder / f"{name}.ko", {"version": version, "vermagic": release})
    return True


def build(release):
    if not SOURCE.exists():
        raise DkmsError(f"Could not find module source directory.\nDirectory: {SOURCE} does not exist.", 2)
    ADDED.mkdir(parents=True, exist_ok=True)
    if not (ADDED / "source").is_symlink():
        (ADDED / "source").symlink_to(SOURCE)
    if release in built_kernels():
        return
    if not has_headers(release):
        raise DkmsError(f"Your kernel headers for kernel {release} cannot be found at /lib/modules/{release}/build.", 1)
    heading = f"DKMS make.log for {NAME}-{VERSION} for kernel {release} ({ARCH})\n"
    if not compile_modules(release, ADDED / release / ARCH / "module"):
        error = "devdrv_pci.c:412:9: error: implicit declaration of function 'pci_set_dma_mask'"
        node.write(MAKE_LOG, f"{heading}{error}\nmake: *** [Makefile:24: all] Error 2\n")
        message = f"Bad return status for module build on kernel: {release} ({ARCH})"
        raise DkmsError(f"{message}\nConsult {MAKE_LOG} for more information.", 10)
    MAKE_LOG.unlink(missing_ok=True)
    node.write(ADDED / release / ARCH / "log/make.log", heading)


def install(release):
    if real_module.is_wanted():
        if (result := real_module.dkms_install(f"{NAME}/{VERSION}", release)).returncode:
            raise DkmsError(result.stdout, result.returncode)
        return
    build(release)
    shutil.copytree(ADDED / release / ARCH / "module", module_folder(release), dirs_exist_ok=True)


def remove_modules(release):
    if real_module.is_wanted():
        real_module.remove(release)
    for name in kernel.MODULES:
        (module_folder(release) / f"{name}.ko").unlink(missing_ok=True)
    shutil.rmtree(ADDED / release, ignore_errors=True)


def remove(releases):
    if not ADDED.exists():
        raise DkmsError(f"The module/version combo: {NAME}-{VERSION} is not located in the DKMS tree.", 3)
    for release in releases:
        remove_modules(release)
    if not built_kernels():
        shutil.rmtree(TREE)


def status(releases):
    if ADDED.exists() and not built_kernels():
        print(f"{NAME}/{VERSION}: added")
    for release in built_kernels():
        if not releases or release in releases:
            print(f"{NAME}/{VERSION}, {release}, {ARCH}: {'installed' if installed_version(release) else 'built'}")


def _parse(args):
    parser = argparse.ArgumentParser(prog="dkms", allow_abbrev=False)
    parser.add_argument("action", choices=["status", "build", "install", "remove", "autoinstall"])
    parser.add_argument("module", nargs="?")
    parser.add_argument("-m")
    parser.add_argument("-v")
    parser.add_argument("-k", action="append", default=[])
    parser.add_argument("--all", action="store_true")
    parser.add_argument("--force", action="store_true")
    options = parser.parse_intermixed_args(args)
    options.name, _, version = (options.module or options.m or "").partition("/")
    options.version = version or options.v
    return options


def _change(options):
    releases = options.k or [kernel.RELEASE]
    if options.action == "autoinstall":
        for release in releases if ADDED.exists() else []:
            install(release)
    elif not (options.name and options.version):
        raise DkmsError("Arguments <module> and <module-version> are not specified.", 1)
    elif (options.name, options.version) != (NAME, VERSION):
        raise DkmsError(f"Directory: /usr/src/{options.name}-{options.version} does not exist.", 2)
    elif options.action == "remove":
        remove(built_kernels() if options.all else releases)
    else:
        for release in releases:
            {"build": build, "install": install}[options.action](release)


def main(args):
    options = _parse(args)
    if options.action == "status":
        if options.name in ("", NAME) and options.version in (None, VERSION):
            status(options.k)
        return 0
    node.record("dkms", args)
    try:
        _change(options)
    except DkmsError as error:
        message, code = error.args
        print(f"Error! {message}", file=sys.stderr)
        return code
    return 0
