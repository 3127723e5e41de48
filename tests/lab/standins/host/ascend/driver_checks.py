"""What the driver's installer checks before it touches anything."""

import os
import shutil
import subprocess
from pathlib import Path

from . import driver_tree, kernel, node
from .installer import InstallError, numbered

TOOLS = "which chattr lsattr lspci ifconfig modprobe modinfo udevadm useradd ldconfig ps rev systemctl".split()  # noqa: SIM905
NEEDED_MB = 300


def check_chip(package):
    if package["chip"] != node.hardware()["chip"]:
        raise InstallError(f"This package is for {package['chip']}, and no such device was found.")


def check_host(package):
    if package["arch"] != os.uname().machine:
        raise InstallError(f"Arch mismatch: the package is for {package['arch']}, the host is {os.uname().machine}.")
    missing = [tool for tool in TOOLS if not shutil.which(tool)]
    if not (shutil.which("update-rc.d") or shutil.which("chkconfig")):
        missing.append("chkconfig")
    if missing:
        raise InstallError(f"The list of missing tools: {','.join(missing)},")
    check_chip(package)


def check_account(user, group):
    users, groups = _local_entries("/etc/passwd"), _local_entries("/etc/group")
    for name, entries in ((user, users), (group, groups)):
        if name not in entries:
            raise InstallError(f"ERR_NO:0x0091; ERR_DES: {name} not exists!")
    if users[user][3] != groups[group][2] and user not in groups[group][3].split(","):
        raise numbered(0x96, f"{user} is not in the group {group}.")
    earlier = driver_tree.info()
    if (earlier.get("UserName", user), earlier.get("UserGroup", group)) != (user, group):
        raise numbered(0x95, "The user and group are not the same as in the last installation.")


def check_path(path, user):
    if not path.is_absolute():
        raise numbered(3, f"The install path {path} is not absolute.")
    existing = [folder for folder in (path, *path.parents) if folder.exists()]
    if not path.parent.exists():
        raise numbered(
            3, f"install path {path.parent} not exists,runpackage only support create one level of directory"
        )
    if subprocess.run(
        ["test", "-x", existing[0]],
        user=user,
        extra_groups=[],
        group=int(_local_entries("/etc/passwd")[user][3]),
        check=False,
    ).returncode:
        raise numbered(3, f"The {user} do not have the permission to access {existing[0]}, please reset the directory.")
    owners = {folder.stat().st_uid for folder in existing if str(folder) != driver_tree.DEFAULT_PATH}
    if owners != {0} and not driver_tree.installed_version():
        raise InstallError("The given directory, including its parents, should belong to root.")
    free_mb = shutil.disk_usage(existing[0]).free >> 20
    if free_mb <= NEEDED_MB:
        raise InstallError(f"{path} free space only {free_mb}MB, more than {NEEDED_MB}MB is needed.")


def check_idle(flags):
    if "--force" in flags or node.hardware()["vm"] or not kernel.loaded():
        return
    if holders := kernel.holders() or _docker_containers():
        raise InstallError(f"The davinci nodes are occupied by some processes ({' '.join(holders)}), stop them first.")


def _docker_containers():
    """Those that name the device count, whether or not they have it open."""

    def docker(*args):
        return subprocess.run(["docker", *args], capture_output=True, text=True, check=False).stdout

    running = docker("ps", "--quiet").split() if Path("/run/docker.sock").exists() else []
    return [name for name in running if "/dev/davinci_manager" in docker("inspect", name)]


def _local_entries(path):
    return {line.split(":")[0]: line.split(":") for line in Path(path).read_text().splitlines()}
