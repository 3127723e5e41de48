"""Makes the guest's disk, and runs it inside the lab's network."""

import json
import re
import shutil
import subprocess
import threading
from dataclasses import replace

import yaml

from tests.lab import disk, inventory, network, pki
from tests.lab.paths import STANDINS, STATE, write
from tests.lab.process import call, wait_for
from tests.lab.profiles import PROFILES

from . import image

PORT = 2222
FOLDER = STATE / "guest"
DISK = FOLDER / "disk.img"
PROFILE = replace(PROFILES["vm910"], name="guest", kube_name=None, user="root")
SSH_OPTIONS = ("-o", f"UserKnownHostsFile={pki.KNOWN_HOSTS}", "-o", "StrictHostKeyChecking=yes")
POWER_ON = """[Unit]
After=systemd-udev-trigger.service
Before=ssh.service

[Service]
Type=oneshot
ExecStart=/bin/sh -ec 'mkdir /run/lab; : > /run/lab/modules; mount --bind /etc/lab/pci /sys/bus/pci/devices'
ExecStart=/sbin/modprobe --all virtio_pci virtio_net
ExecStart=/bin/sh -ec 'ip link set eth0 up; ip address add 10.0.2.15/24 dev eth0'
ExecStart=/usr/bin/python3 /opt/lab/host/boot.py
"""


class Guest:
    def __init__(self, machine):
        self._machine, self._qemu, self._stopping = machine, None, False
        tree, self.kernels = image.tree(machine)
        _make_disk(tree)
        _add_to_inventory()
        self._thread = threading.Thread(target=self._boot_for_ever)

    def __enter__(self):
        self._thread.start()
        self.wait_for_boot()
        return self

    def __exit__(self, *_):
        self._stopping = True
        while self._thread.is_alive():
            self._qemu.kill()
            self._thread.join(1)

    def sh(self, script, check=True):
        ssh = ["ssh", "-i", pki.LOGIN_KEY, "-p", PORT, *SSH_OPTIONS, "-o", "ConnectTimeout=10", "root@127.0.0.1"]
        return call(*network.inside(*ssh, script), check=check).strip()

    def wait_for_boot(self, other_than=""):
        def is_up():
            return self.sh("cat /proc/sys/kernel/random/boot_id", check=False) not in ("", other_than)

        wait_for("the guest to boot", is_up, timeout=600, interval=2)

    def reboot(self):
        boot = self.sh("cat /proc/sys/kernel/random/boot_id")
        self.sh("systemctl reboot", check=False)
        self.wait_for_boot(other_than=boot)

    def _boot_for_ever(self):
        """It stands for the boot loader, which starts the newest kernel on the disk."""
        architecture = image.ARCHITECTURES[self._machine]
        while not self._stopping:
            kernels = re.findall(r"vmlinuz-\S+", call("debugfs", "-R", "ls /boot", DISK))
            newest = max(kernels, key=lambda name: list(map(int, re.findall(r"\d+", name))))
            call("debugfs", "-R", f"dump /boot/{newest} {FOLDER}/kernel", DISK)
            command = network.inside(
                *(f"qemu-system-{self._machine}", *architecture.qemu_options, "-m", 1024, "-nographic", "-no-reboot"),
                *("-kernel", FOLDER / "kernel"),
                *("-append", f"root=/dev/nvme0n1 rootwait rw net.ifnames=0 quiet console={architecture.console}"),
                *(
                    "-drive",
                    f"file={DISK},format=raw,if=none,cache=unsafe,id=disk",
                    "-device",
                    "nvme,drive=disk,serial=lab",
                ),
                *("-netdev", f"user,id=net,restrict=on,hostfwd=tcp:127.0.0.1:{PORT}-:22"),
                *("-device", "virtio-net-pci,netdev=net,romfile="),
            )
            with (STATE / "logs/guest.log").open("a") as log:
                self._qemu = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
            if self._qemu.wait():
                return


def _make_disk(tree):
    root = FOLDER / "root"
    FOLDER.mkdir()
    call("cp", "--archive", tree, root)
    call("rm", "-f", root / "etc/os-release", *root.glob("etc/ssh/ssh_host_*"), *root.glob("etc/apt/sources.list.d/*"))
    shutil.copy(disk.FILES / "apt/etc/os-release", root / "etc")
    shutil.copytree(STANDINS / "host", root / "opt/lab/host")
    (root / "usr/libexec/lab").mkdir(parents=True)
    (root / "usr/libexec/lab/python3").symlink_to("/usr/bin/python3")
    (root / "var/lib/lab").mkdir()
    disk.write_hardware(root, PROFILE)
    write(root / "etc/lab/hardware.json", json.dumps(PROFILE.hardware() | {"own_kernel": True}))
    write(root / "etc/apt/sources.list", "deb [trusted=yes] file:/srv/repo ./\n")
    write(root / "etc/systemd/system/lab-boot.service", POWER_ON)
    (root / "etc/systemd/system/multi-user.target.wants/lab-boot.service").symlink_to("../lab-boot.service")
    write(root / "root/.ssh/authorized_keys", pki.LOGIN_KEY.with_suffix(".pub").read_text())
    write(pki.KNOWN_HOSTS, f"[127.0.0.1]:{PORT} {pki.ssh_key(root / 'etc/ssh/ssh_host_ed25519_key')}")
    call("mke2fs", "-q", "-t", "ext4", "-d", root, DISK, "5G")
    shutil.rmtree(root)


def _add_to_inventory():
    host = {"ansible_host": "127.0.0.1", "ansible_port": PORT, "ansible_user": "root", "ansible_ssh_timeout": 60}
    write(inventory.FOLDER / "guest.yml", yaml.safe_dump({"all": {"hosts": {PROFILE.name: host}}}))
