"""Huawei's ascend-deployer, installed apart from the project and run on the same nodes."""

import asyncio
import platform
import shutil
import tarfile

import yaml

from tests.lab import pki, tools
from tests.lab.paths import STATE, cached, write
from tests.lab.process import call

from .timing import timed

REQUIREMENTS = ["ascend-deployer==26.0.0", "ansible-core==2.13.0"]
VARIABLES = {
    "hosts_name": "worker",
    "user": "HwHiAiUser",
    "group": "HwHiAiUser",
    "ansible_ssh_user": "root",
    "force_upgrade_npu": "false",
    "working_on_ipv6": "false",
}


def _install(folder):
    asyncio.run(tools.install_conda_packages(["python 3.10.*", "pip"], folder))
    call(folder / "env/bin/python", "-m", "pip", "install", "--quiet", *REQUIREMENTS)


class Peer:
    def __init__(self, lab, nodes, files):
        self._lab, self._home = lab, STATE / "peer"
        self._env = cached("peer", REQUIREMENTS, _install) / "env"
        self._folder = shutil.copytree(
            self._env / "lib/python3.10/site-packages/ascend_deployer", self._home / "deployer"
        )
        # Its closing report is no part of the work.
        plays = self._folder / "playbooks/process/process_install.yml"
        plays.write_text(
            yaml.safe_dump(
                [play for play in yaml.safe_load(plays.read_text()) if "report" not in play["import_playbook"]]
            )
        )
        # Its own packing of the files is not counted against it.
        with tarfile.open(self._home / f"resources_{platform.machine()}.tar", "w") as archive:
            for path in files:
                archive.add(path, f"resources/run_from_910b_zip/{path.name}")
        login = f"-i {pki.LOGIN_KEY} -o UserKnownHostsFile={pki.KNOWN_HOSTS}"
        write(self._home / "bin/scp", f'#!/bin/sh\nexec {shutil.which("scp")} {login} "$@"\n', 0o755)
        hosts = "".join(f"{node.address} ansible_ssh_common_args='{login}'\n" for node in nodes)
        self._inventory = write(self._folder / "inventory_file", f"[master]\n[worker]\n{hosts}")

    def run(self, title, tags="npu,copy"):
        command = [
            self._env / "bin/ansible-playbook",
            "playbooks/process/process_install.yml",
            "--tags",
            tags,
            "--limit",
            "worker",
        ]
        command += [f"--extra-vars={name}={value}" for name, value in VARIABLES.items()]
        environment = {
            "HOME": self._home,
            "PATH": f"{self._home}/bin:{self._lab.environment()['PATH']}",
            "ANSIBLE_INVENTORY": self._inventory,
            "ANSIBLE_STDOUT_CALLBACK": "default",
        }
        return timed(self._lab, title, command, environment, self._folder)
