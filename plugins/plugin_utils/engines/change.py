"""The call that has a node write an edit and restart its engine."""

from functools import partial
from pathlib import PurePosixPath

from ...module_utils.engines.edit import digest, reconfigure
from .edit import Edit, Engine, Handler


def call_for(engine: Engine, handler: Handler, edit: Edit, timeout: int, remove: bool) -> partial[None]:
    old = engine.text if edit.path == engine.path else engine.templates.get(PurePosixPath(edit.path).name)
    request = {
        "handler": handler.name,
        "title": handler.title,
        "remove": remove,
        "path": edit.path,
        "text": edit.text,
        "preview": edit.preview,
        "replaces": digest(old),
    }
    return partial(reconfigure, kind=engine.kind, edit=request, timeout=timeout)
