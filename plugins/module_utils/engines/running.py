"""Finds the container engines that run on a node: under a kubelet, those behind its socket."""

from __future__ import annotations

from ..base.errors import NodeError
from ..system import machine
from . import containerd, docker, kubelet, rancher
from .engine import Engine
from .process import Process, listener, socket_path

NAMES = {"containerd", "dockerd", "cri-dockerd", *kubelet.NAMES}


def find(names: dict[str, str]) -> dict[str, Engine]:
    """By kind, from the names of all processes. There is at most one containerd, and one Docker."""
    processes = [process for process in (Process(pid) for pid in names if names[pid] in NAMES) if process.is_the_hosts]
    # A container can share the host's PIDs, and its engine must not pass for the host's own.
    native = {process.name for process in processes if process.sees_our_files}
    processes = [process for process in processes if process.sees_our_files or process.name not in native]
    return {engine.kind: engine for engine in (_docker(processes), _containerd(processes)) if engine}


def of_kind(kind: str) -> Engine:
    engine = find(machine.processes()).get(kind)
    if not engine:
        raise NodeError(f"{kind} has stopped since the plan was made. Start it.", "engine")
    return engine


def _docker(processes: list[Process]) -> Engine | None:
    wanted, daemons = docker.wanted_socket(processes), [item for item in processes if item.name == "dockerd"]
    daemons = [item for item in daemons if wanted in item.sockets()][:1] or daemons
    if not daemons:
        return None
    engine = docker.Docker(daemons[0], wanted)
    engine.rivals = daemons[1:]
    return engine


def _containerd(processes: list[Process]) -> Engine | None:
    endpoint = kubelet.endpoint(processes)
    if endpoint:
        behind = listener(endpoint)
        daemons = [behind] if behind and containerd.api_socket(behind) else []
    else:
        # A containerd that has just been asked for its version has no socket.
        daemons = [item for item in processes if item.name == "containerd" and item.sockets()]
        daemons = [item for item in daemons if rancher.rendered_config(item)] or daemons
    # Docker writes the file of a containerd that it starts itself.
    daemons = [item for item in daemons if item.parent.name != "dockerd"]
    if not daemons:
        return None
    process = daemons[0]
    socket, rendered = socket_path(endpoint or containerd.api_socket(process)), rancher.rendered_config(process)
    path = containerd.config_of(process) or containerd.DEFAULT_CONFIG
    engine = (
        rancher.Rancher(process, socket, rendered)
        if rendered
        else containerd.Containerd(process, socket, path, process.service())
    )
    engine.rivals = daemons[1:]
    return engine
