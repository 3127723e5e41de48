"""Real processes and sockets under the engines' names, and scripts in the place of their parsers."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from plugins.module_utils.base.programs import Output
from plugins.module_utils.engines import containerd, engine, kubelet, process, running
from plugins.module_utils.engines.process import Process, flag_values

DAEMON = """
import os, socket, sys
held = [socket.socket(socket.AF_UNIX) for _ in os.environ["SOCKETS"].split()]
for listening, path in zip(held, os.environ["SOCKETS"].split()):
    listening.bind(path)
    listening.listen()
print(flush=True)
sys.stdin.read()
"""
HANDLER = {"name": "vendor", "binary": "/opt/vendor"}
OPTIONS = "[plugins.cri.containerd.runtimes.vendor.options]\n  BinaryName = '/opt/vendor'\n"


@pytest.fixture
def folder(tmp_path_factory):
    """Short enough for a socket's path."""
    return tmp_path_factory.mktemp("e")


@pytest.fixture
def start(folder, monkeypatch):
    children = []

    def units(argv):
        return Output(0, "\n".join(f"MainPID={child.pid}\nId=unit-{child.pid}.service\n" for child in children))

    def start(name, *arguments, sockets=()):
        if not (folder / name).exists():
            (folder / name).symlink_to(os.path.realpath(sys.executable))
        environment = {"SOCKETS": " ".join(str(folder / path) for path in sockets), "RUN": str(folder)}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        argv = [folder / name, "-c", DAEMON] if name != "containerd" else [folder / name, "daemon.py"]
        children.append(subprocess.Popen([*argv, *arguments], env=environment, cwd=folder, **pipes))
        children[-1].stdout.readline()
        return Process(str(children[-1].pid))

    (folder / "daemon.py").write_text(DAEMON)
    monkeypatch.setattr(process, "run", units)
    yield start
    for child in children:
        child.communicate()


def start_containerd(start, name, *arguments):
    return start("containerd", *arguments, sockets=["debug-" + name, name, f"{name}.ttrpc"])


def find(*processes):
    return running.find({item.pid: item.name for item in processes})


def with_program(found, folder, script):
    found.program = str(folder / "program")
    Path(found.program).write_text(f"#!/bin/sh\n{script}\n")
    Path(found.program).chmod(0o755)
    return found


@pytest.mark.parametrize("arguments", [["-c", "a b"], ["--config", "a b"], ["--config=a b"], ["-config=a b"]])
def test_each_spelling_of_a_flag(arguments):
    assert flag_values(["--config-dir=x", *arguments, "c"], "config", "c") == ["a b"]


def test_the_containerd_behind_the_kubelets_socket_is_chosen(start, folder):
    other, wanted = start_containerd(start, "a"), start_containerd(start, "b", "--config=kube.toml")
    agent = start("kubelet", f"--container-runtime-endpoint=unix://{folder}/b")
    found = find(other, wanted, agent)["containerd"]
    assert (found.path, found.service) == (f"{folder}/kube.toml", f"unit-{wanted.pid}.service")
    assert (found.client[-1], found.rivals) == (f"{folder}/b", [])


def test_no_other_containerd_stands_in_for_one_that_is_down(start, folder):
    assert find(start_containerd(start, "a"), start("kubelet", f"--container-runtime-endpoint={folder}/b")) == {}


def test_without_a_kubelet_two_containerds_are_an_obstacle(start):
    assert (
        "several processes" in find(start_containerd(start, "a"), start_containerd(start, "b"))["containerd"].obstacle()
    )


def test_the_kubelets_flag_outranks_its_drop_ins_and_those_its_file(start, folder):
    (folder / "kubelet.yaml").write_text("containerRuntimeEndpoint: 'unix:///file'\n# containerRuntimeEndpoint: no\n")
    (folder / "d").mkdir()
    (folder / "d/1.conf").write_text('{"containerRuntimeEndpoint":"unix:///drop-in"}')
    flags = ["--config=kubelet.yaml", "--config-dir=d", "--container-runtime-endpoint=unix:///flag"]
    endpoints = [kubelet.endpoint([start("kubelet", *flags[:count])]) for count in range(4)]
    assert endpoints == [kubelet.DEFAULT_ENDPOINT, "unix:///file", "unix:///drop-in", "unix:///flag"]


def test_microk8s_lists_its_kubelets_flags_in_a_file(start, folder):
    (folder / "args").write_text("--v=2\n--container-runtime-endpoint=${RUN}/b\n")
    assert kubelet.endpoint([start("kubelite", "--kubelet-args-file=args")]) == f"{folder}/b"


def test_under_cri_dockerd_its_docker_is_chosen_and_no_containerd(start, folder):
    other = start("dockerd", sockets=["a"])
    wanted = start("dockerd", "--config-file", "/d.json", "--add-runtime=x=/x", sockets=["metrics.sock", "b"])
    shim = start("cri-dockerd", f"--docker-endpoint=unix://{folder}/b", sockets=["cri"])
    agent = start("kubelet", f"--container-runtime-endpoint=unix://{folder}/cri")
    (found,) = find(other, wanted, shim, agent, start_containerd(start, "c")).values()
    assert (found.path, found.client[-1]) == ("/d.json", f"--host=unix://{folder}/b")
    assert found.details() == {"flags": {"add-runtime": ["x=/x"], "default-runtime": []}}


@pytest.mark.parametrize("kind", ["k3s", "rke2"])
def test_a_rendered_file_is_k3ss_or_rke2s(start, kind):
    path = f"/var/lib/rancher/{kind}/agent/etc/containerd/config.toml"
    assert find(start_containerd(start, "a"), start_containerd(start, "b", "-c", path))[kind].path == path


@pytest.mark.parametrize(("written", "generated"), [(9, False), (10, True), (20, True), (21, False)])
def test_a_file_that_is_written_while_the_unit_starts_is_generated(start, folder, monkeypatch, written, generated):
    monkeypatch.setattr(containerd, "UNIT_STARTS", folder)
    found = find(start_containerd(start, "a", "-c", "c.toml"))["containerd"]
    for name, time in ((f"invocation:{found.service}", 10), ("c.toml", written), ("a", 20)):
        (folder / name).touch()
        os.utime(folder / name, (time, time))
    assert ("at each start" in found.obstacle()) is generated


def test_warnings_are_no_part_of_a_dump(start, folder):
    found = with_program(find(start_containerd(start, "a"))["containerd"], folder, "echo warning >&2; echo version = 3")
    assert found.details()["effective"] == "version = 3\n"


@pytest.mark.parametrize(("version", "verb"), [("v2.0.5", "migrate"), ("v2.0.4-k3s2", "migrate"), ("v2.0.10", "dump")])
def test_an_early_containerd_2_is_asked_to_migrate(start, folder, version, verb):
    found = with_program(find(start_containerd(start, "a"))["containerd"], folder, f'echo containerd {version} "$@"')
    assert found.details()["effective"].endswith(f"config {verb}\n")


@pytest.mark.parametrize(
    ("script", "refusal"),
    [
        ('cat "$2"', ""),
        ("echo warning >&2; echo bad type >&2; exit 1", "in it: bad type"),
        ('grep -v default_runtime_name "$2"', "would override"),
        ('cat "$2"; echo \'binaryName = "runc"\'', "would override"),
    ],
)
def test_containerds_verdict(start, folder, script, refusal):
    found = with_program(find(start_containerd(start, "a", "-c", "absent.toml"))["containerd"], folder, script)
    verdict = found.refusal(f'default_runtime_name = "vendor"\n{OPTIONS}', HANDLER)
    assert refusal in verdict if refusal else not verdict


@pytest.mark.parametrize(("usage", "refused"), [("--validate", True), ("--version", False)])
def test_docker_validates_with_its_own_flags_if_it_can(start, folder, usage, refused):
    script = f'[ "$1" = --help ] && echo " {usage}" && exit; for a; do echo -n " $a"; done | tail -c 99 >&2; exit 1'
    found = with_program(find(start("dockerd", "--config-file=absent", "--mtu=9"))["docker"], folder, script)
    assert ("--mtu=9 --config-file=" in found.refusal("{}", HANDLER)) is refused


def test_runc_is_followed_through_links_and_docker_runc_comes_first(folder):
    (folder / "real").mkdir()
    for name in ("runc", "real/runc"):
        (folder / name).touch(0o755)
    (folder / "real").chmod(0o775)
    (folder / "docker-runc").symlink_to("real/runc")
    runc = engine._runc(str(folder))
    assert runc["path"] == f"{folder}/real/runc"
    assert "can be written by other users" in runc["untrusted"][f"{folder}/real"]
    assert engine._runc(f"{folder}/none")["path"] == ""
