"""`make compat`: the default scenario on the oldest and the newest ansible-core, the former with Python 3.7 nodes."""

import asyncio
import os
import shutil
import subprocess
import sys
from typing import NamedTuple

from .lab import tools
from .lab.api import Lab
from .lab.paths import ROOT, cached, write
from .lab.process import call


class Setup(NamedTuple):
    python: str
    requirements: tuple
    node_python: str = ""


SETUPS = {
    # The community package of that time has too old a kubernetes.core, so ours is used.
    "2.16": Setup("3.11", ("ansible-core~=2.16.0",), node_python="3.7"),
    "2.21": Setup("3.12", ("ansible-core~=2.21.0", "ansible")),
}


def python(version, *requirements):
    def build(folder):
        asyncio.run(tools.install_conda_packages([f"python {version}.*", "pip"], folder))
        if requirements:
            call(
                folder / "env/bin/python",
                "-m",
                "pip",
                "install",
                "--quiet",
                *requirements,
                "-r",
                ROOT / "requirements.txt",
            )

    return cached("python", [version, requirements], build) / "env"


def run(setup):
    controller = python(setup.python, *setup.requirements)
    if "ansible" not in setup.requirements:
        (ours,) = ROOT.glob(".venv/lib/*/site-packages/ansible_collections/kubernetes/core")
        theirs = controller / f"lib/python{setup.python}/site-packages/ansible_collections/kubernetes/core"
        shutil.copytree(ours, theirs, dirs_exist_ok=True)
    lab = Lab.up()
    if setup.node_python:
        for node in lab.nodes:
            shutil.copytree(python(setup.node_python), node.root / "opt/python", symlinks=True)
            assert setup.node_python in node.sh("/opt/python/bin/python3 --version")
            write(lab.inventory / f"host_vars/{node.name}.yml", "ansible_python_interpreter: /opt/python/bin/python3\n")
    environment = os.environ | {"LAB_ANSIBLE_PLAYBOOK": str(controller / "bin/ansible-playbook")}
    return subprocess.run(
        [sys.executable, "-m", "pytest", "-x", "-q", "molecule/default"], cwd=ROOT, env=environment
    ).returncode


if __name__ == "__main__":
    try:
        failed = [name for name in sys.argv[1:] or SETUPS if run(SETUPS[name])]
    finally:
        Lab.down()
    sys.exit(f"The scenario failed on ansible-core {', '.join(failed)}." if failed else 0)
