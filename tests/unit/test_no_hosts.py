"""A run that matched no host fails. None of these runs gets as far as a connection."""

import subprocess
import sys
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[2]
HOSTS = "[cards]\na\n[others]\nb\n[all:vars]\nansible_connection=local\n"


def run(tmp_path, inventory, *arguments):
    (tmp_path / "hosts.ini").write_text(inventory)
    command = [Path(sys.executable).with_name("ansible-playbook"), "-i", tmp_path / "hosts.ini", *arguments]
    return subprocess.run(command, cwd=ROOT, input="", capture_output=True, text=True)


@pytest.mark.parametrize(
    ("inventory", "arguments"),
    [
        (HOSTS, "site.yml -e npu_hosts=crads"),
        (HOSTS + "npu_hosts=crads\n", "report.yml"),
        (HOSTS, "network.yml -e npu_hosts=cards --limit b"),
        ("[cards]\n", "verify.yml"),
        (HOSTS, "flavors.yml --limit a"),
        (HOSTS, "mirror.yml -e npu_mirror_host=b --limit a"),
    ],
)
def test_a_run_without_a_host_fails(tmp_path, inventory, arguments):
    done = run(tmp_path, inventory, *arguments.split())
    assert done.returncode
    assert "[no-hosts]" in done.stdout + done.stderr


def test_a_syntax_check_needs_no_host(tmp_path):
    assert run(tmp_path, "[cards]\n", "site.yml", "--syntax-check").returncode == 0


@pytest.mark.parametrize("path", sorted(ROOT.glob("playbooks/**/*.yml")), ids=lambda path: path.name)
def test_every_playbooks_first_play_asks_for_a_host(path):
    first = yaml.safe_load(path.read_text())[0]
    assert "hosts" not in first or "npu_play_hosts" in first["hosts"]
