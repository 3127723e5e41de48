"""Gives a container engine a runtime named ascend, as a change from text to text.

`engine` is what a node reports: kind (containerd, k3s, rke2 or docker), version, path, text (None if the file is
absent), effective (the output of `containerd config dump`) and templates (k3s's and RKE2's, by file name).
"""

from typing import Any, Protocol

from . import engine_containerd, engine_docker, engine_rancher
from .engine_edit import Edit
from .errors import ProvisionError

__all__ = ["Edit", "add_ascend_runtime", "has_ascend_runtime", "remove_ascend_runtime"]


class _Editor(Protocol):
    def edit(self, engine: dict[str, Any], binary: str) -> Edit: ...
    def undo(self, engine: dict[str, Any]) -> Edit: ...


_EDITORS: dict[str, _Editor] = {
    "containerd": engine_containerd,
    "docker": engine_docker,
    "k3s": engine_rancher,
    "rke2": engine_rancher,
}


def add_ascend_runtime(engine: dict[str, Any], binary: str) -> Edit:
    """The file to write so that `ascend` runs `binary` and, unless somebody chose another, is the default."""
    if engine["kind"] not in _EDITORS:
        raise ProvisionError(f"The engine {engine['kind']} is not supported. Use one of {', '.join(_EDITORS)}.")
    return _EDITORS[engine["kind"]].edit(engine, binary)


def has_ascend_runtime(engine: dict[str, Any], binary: str) -> bool:
    """Whether nothing is left to do. False too where add_ascend_runtime() refuses, which then says why."""
    try:
        edit = add_ascend_runtime(engine, binary)
    except ProvisionError:
        return False
    # A template counts only once k3s or RKE2 has rendered it.
    return not edit.changed and (edit.path == engine["path"] or engine_rancher.is_rendered(engine, edit))


def remove_ascend_runtime(engine: dict[str, Any]) -> Edit:
    """The file to write so that `ascend` is gone and runc is the default again."""
    return _EDITORS[engine["kind"]].undo(engine)
