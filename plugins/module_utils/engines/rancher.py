"""The containerd of k3s and RKE2. They start it, and write its file from a template each time."""

from __future__ import annotations

from pathlib import Path

from ..base.errors import Json
from . import kubelet
from .containerd import Containerd, config_of
from .engine import exact_text
from .process import Process

TEMPLATES = ("config.toml.tmpl", "config-v3.toml.tmpl")
# Both are under the data folder, wherever that is.
_CONFIG = "/agent/etc/containerd/config.toml"
_DATABASE = "/agent/containerd/io.containerd.metadata.v1.bolt/meta.db"


def rendered_config(process: Process) -> str:
    """Empty if this containerd is not theirs."""
    path = config_of(process)
    if path or process.parent.name not in kubelet.DISTRIBUTIONS:
        return path if path.endswith(_CONFIG) else ""
    # k3s wipes the flags from its command line.
    return next((file.replace(_DATABASE, _CONFIG) for file in process.open_files() if file.endswith(_DATABASE)), "")


class Rancher(Containerd):
    def __init__(self, process: Process, socket: str, path: str) -> None:
        parent = process.parent
        starter = parent if parent.name in kubelet.DISTRIBUTIONS else process
        super().__init__(process, socket, path, starter.service())
        self.kind = "rke2" if "rke2" in (parent.name, *Path(path).parts) else "k3s"

    def details(self) -> Json:
        files = (Path(self.path).with_name(name) for name in TEMPLATES)
        return {
            "version": self.version(),
            "templates": {file.name: exact_text(file) for file in files if file.exists()},
        }

    def is_generated(self) -> bool:
        """It is, but what we edit is its template."""
        return False
