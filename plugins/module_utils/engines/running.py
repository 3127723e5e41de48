"""Finds the container engines that run on a node."""

from __future__ import annotations

import re
from pathlib import Path

from ..base.errors import Json, NodeError
from ..base.files import read
from ..base.programs import run, tail, which

RANCHER = {"k3s": ("k3s", "k3s-agent"), "rke2": ("rke2-server", "rke2-agent")}
RANCHER_SOCKET = "/run/k3s/containerd/containerd.sock"
TEMPLATES = ("config.toml.tmpl", "config-v3.toml.tmpl")


def observe(processes: dict[str, str]) -> dict[str, Json]:
    """The running engines by kind. Configurations can hold registry passwords."""
    found = {kind: engine for kind in RANCHER for engine in _rancher(kind)}
    for pid, name in processes.items():
        if name not in ("containerd", "dockerd"):
            continue
        arguments = " ".join(read(f"/proc/{pid}/cmdline").split("\0"))
        if name == "dockerd":
            path = _option(arguments, "--config-file") or "/etc/docker/daemon.json"
            found["docker"] = _engine("docker", "docker", path, ["docker"])
        elif not re.search(r"/rancher/|/run/k3s/|/docker/containerd/", arguments) and not found.keys() & RANCHER:
            path = _option(arguments, "--config|-c") or "/etc/containerd/config.toml"
            found["containerd"] = _containerd(f"/proc/{pid}/exe", path)
    return found


def _option(arguments: str, names: str) -> str:
    match = re.search(rf" (?:{names})[ =](\S+)", arguments)
    return match.group(1) if match else ""


def exact_text(path: Path) -> str:
    """For a file that we write back, so no byte may be replaced."""
    try:
        return path.read_bytes().decode()
    except UnicodeDecodeError as error:
        raise NodeError(f"{path} is not UTF-8, from byte {error.start}. Save it as UTF-8.") from error


def _engine(kind: str, service: str, path: str, client: list[str], **details: object) -> Json:
    text = exact_text(Path(path)) if Path(path).exists() else None
    basics = {"kind": kind, "service": service, "path": path, "text": text, "client": client}
    return {**basics, "version": "", "effective": "", "templates": {}, **details}


def _containerd(running_program: str, path: str) -> Json:
    program = which("containerd") or running_program
    dump = run(
        [program, "--log-level", "fatal", *(["--config", path] if Path(path).exists() else []), "config", "dump"]
    )
    effective = dump.text if dump.code == 0 else ""
    address = re.search(r"""^\[grpc\]\s+address = ['"](.+?)['"]""", effective, re.MULTILINE)
    client = ["ctr", *(["--address", address.group(1)] if address else [])]
    version = run([program, "--version"]).text.strip()
    return _engine("containerd", "containerd", path, client, program=program, version=version, effective=effective)


def _rancher(kind: str) -> list[Json]:
    folder = Path("/var/lib/rancher", kind, "agent/etc/containerd")
    if not folder.is_dir():
        return []
    programs = Path("/var/lib/rancher", kind, "data/current/bin" if kind == "k3s" else "bin")
    return [
        _engine(
            kind,
            service,
            str(folder / "config.toml"),
            [str(programs / "ctr"), "--address", RANCHER_SOCKET],
            program=str(programs / "containerd"),
            version=run([str(programs / "containerd"), "--version"]).text.strip(),
            templates={name: exact_text(folder / name) for name in TEMPLATES if (folder / name).exists()},
        )
        for service in RANCHER[kind]
        if run(["systemctl", "is-active", service]).code == 0
    ]


def running_containers(engine: Json) -> list[str]:
    if engine["kind"] == "docker":
        return _listed(["docker", "ps", "--format", "{{.Names}}"])
    spaces = _listed([*engine["client"], "namespaces", "ls", "-q"])
    return [task for space in spaces for task in _listed([*engine["client"], "-n", space, "tasks", "ls", "-q"])]


def _listed(argv: list[str]) -> list[str]:
    output = run(argv)
    if output.code:
        raise NodeError(f"Could not list the running containers: {tail(output.text, 3)}")
    return [line for line in output.text.splitlines() if line and " " not in line]
