"""Finds the kubelet, and the socket on which it reaches its engine."""

from __future__ import annotations

import re
from pathlib import Path
from string import Template

from ..base.files import read
from .process import Process, flag_values

# MicroK8s runs its kubelet inside kubelite.
PROGRAMS = ("kubelet", "kubelite")
# These have one inside, or start one.
DISTRIBUTIONS = ("k3s", "k3s-server", "k3s-agent", "rke2")
NAMES = {*PROGRAMS, *DISTRIBUTIONS}
DEFAULT_ENDPOINT = "unix:///run/containerd/containerd.sock"
_FLAG = "container-runtime-endpoint"
# It fits YAML and JSON.
_SETTING = re.compile(r"""^[^#\n]*?\bcontainerRuntimeEndpoint["']?\s*:\s*["']?([^\s"',}]+)""", re.MULTILINE)


def endpoint(processes: list[Process]) -> str:
    """Empty if no kubelet runs, or if it does not say."""
    kubelet = next((process for process in processes if process.name in PROGRAMS), None)
    if not kubelet:
        return next((process.flag(_FLAG) for process in processes if process.name in DISTRIBUTIONS), "")
    # It may run in a container, with files of its own.
    root, arguments = f"{kubelet.folder}/root", kubelet.arguments
    listed, folder = kubelet.path_flag("kubelet-args-file"), kubelet.path_flag("config-dir")
    if listed:
        lines = re.sub(r"(?m)^\s*#.*|[\"']", "", read(root + listed))
        arguments = Template(lines).safe_substitute(kubelet.environment).split()
    files = [root + kubelet.path_flag("config")]
    if folder:
        files += map(str, sorted(Path(root + folder).rglob("*.conf")))
    from_files = [value for file in files for value in _SETTING.findall(read(file))]
    return [DEFAULT_ENDPOINT, *from_files, *flag_values(arguments, _FLAG)][-1]
