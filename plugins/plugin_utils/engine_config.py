"""Gives a container engine a runtime named ascend, as a change from text to text.

`engine` is what a node reports: kind (containerd, k3s, rke2 or docker), version, path, text (None if the file is
absent), effective (the output of `containerd config dump`) and templates (k3s's and RKE2's, by file name).
"""

from typing import Any

from . import engine_containerd, engine_docker, engine_rancher
from .engine_edit import Edit
from .errors import ProvisionError

__all__ = ["Edit", "add_ascend_runtime", "has_ascend_runtime"]

_EDITORS = {
    "containerd": engine_containerd.edit,
    "docker": engine_docker.edit,
    "k3s": engine_rancher.edit,
    "rke2": engine_rancher.edit,
}


def add_ascend_runtime(engine: dict[str, Any], binary: str) -> Edit:
    """The file to write so that `ascend` runs `binary` and, unless somebody chose another, is the default."""
    if engine["kind"] not in _EDITORS:
        raise ProvisionError(f"The engine {engine['kind']} is not supported. Use one of {', '.join(_EDITORS)}.")
    return _EDITORS[engine["kind"]](engine, binary)


def has_ascend_runtime(engine: dict[str, Any], binary: str) -> bool:
    """Whether nothing is left to do. False too where add_ascend_runtime() refuses, which then says why."""
    try:
        edit = add_ascend_runtime(engine, binary)
    except ProvisionError:
        return False
    # A template counts only once k3s or RKE2 has rendered it.
    return not edit.changed and (edit.path == engine["path"] or engine_rancher.is_rendered(engine, edit))
