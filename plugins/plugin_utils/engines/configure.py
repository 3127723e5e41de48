"""Gives a container engine a vendor's runtime, as a change from text to text."""

from typing import Protocol

from ..core.errors import ProvisionError
from . import containerd, docker, rancher
from .edit import Edit, Engine, Handler


class _Editor(Protocol):
    def edit(self, engine: Engine, handler: Handler) -> Edit: ...
    def undo(self, engine: Engine, handler: Handler) -> Edit: ...


_EDITORS: dict[str, _Editor] = {"containerd": containerd, "docker": docker, "k3s": rancher, "rke2": rancher}


def add_handler(engine: Engine, handler: Handler) -> Edit:
    """The file to write so that the engine has the handler, as its default unless somebody chose another."""
    if engine.kind not in _EDITORS:
        raise ProvisionError(f"The engine {engine.kind} is not supported. Use one of {', '.join(_EDITORS)}.")
    return _EDITORS[engine.kind].edit(engine, handler)


def has_handler(engine: Engine, handler: Handler) -> bool:
    """Whether nothing is left to do. False too where add_handler() refuses, which then says why."""
    try:
        edit = add_handler(engine, handler)
    except ProvisionError:
        return False
    # A template counts only once k3s or RKE2 has rendered it.
    return not edit.changed and (edit.path == engine.path or rancher.is_rendered(engine, edit))


def remove_handler(engine: Engine, handler: Handler) -> Edit:
    """The file to write so that the handler is gone and runc is the default again."""
    return _EDITORS[engine.kind].undo(engine, handler)
