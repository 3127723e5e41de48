import os
import shutil
import subprocess
import sys

import pytest

from tests.lab import tools
from tests.lab.paths import ROOT, cached, write
from tests.lab.process import call
from tests.playbooks import without_ansible_settings

OLD_PYTHON, OLD_CORE = "3.11", "ansible-core~=2.19.0"


@pytest.fixture(scope="module")
def old_python():
    return tools.python(OLD_PYTHON) / "bin/python3"


@pytest.fixture
def checkout(tmp_path):
    """The Makefile, with nothing to install."""
    for name in ("Makefile", ".python-version"):
        shutil.copy(ROOT / name, tmp_path)
    for name in ("requirements.txt", "requirements-dev.txt"):
        (tmp_path / name).touch()
    # What `make lab-down` runs.
    write(tmp_path / "tests/lab.py", "import sys\nprint('running on', sys.version)\n")
    return tmp_path


def run(*command, cwd, python):
    """With that Python first on PATH, and without the settings of a make or a molecule that started the tests."""
    inherited = {*without_ansible_settings(), "MAKEFLAGS", "MAKELEVEL", "PYTHON"}
    environment = {name: value for name, value in os.environ.items() if name not in inherited}
    environment["PATH"] = f"{os.path.dirname(python)}:{environment['PATH']}"
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.run(command, cwd=cwd, env=environment, text=True, **pipes)


def test_a_playbook_says_what_the_controller_needs(old_python, tmp_path):
    def build(folder):
        call(old_python, "-m", "venv", folder)
        call(folder / "bin/pip", "install", "--quiet", OLD_CORE)

    programs = cached("controller", [str(old_python), OLD_CORE], build) / "bin"
    # The answer must come before any connection.
    inventory = write(tmp_path / "hosts.ini", "node ansible_ssh_executable=/bin/false\n")
    done = run("ansible-playbook", "-i", inventory, "site.yml", "--check", cwd=ROOT, python=programs / "python")
    assert done.returncode != 0
    assert any("Python 3.15" in line and "ansible-core 2.22" in line for line in done.stdout.splitlines()), done.stdout
    assert not any(word in done.stdout for word in ("Traceback", "SyntaxError", "invalid syntax")), done.stdout


def test_make_says_in_one_sentence_what_it_needs(old_python, checkout):
    done = run("make", "demo", cwd=checkout, python=old_python)
    (line,) = done.stdout.splitlines()
    assert done.returncode != 0
    assert "needs Python 3.15 or later" in line
    assert not (checkout / ".venv").exists()


def test_make_rebuilds_an_environment_that_an_older_python_made(old_python, checkout):
    call(old_python, "-m", "venv", "--without-pip", checkout / ".venv")
    (checkout / ".venv/ready").touch()
    done = run("make", "lab-down", cwd=checkout, python=sys.executable)
    assert f"running on {sys.version}" in done.stdout
    assert not (checkout / f".venv/lib/python{OLD_PYTHON}").exists()
