"""The calls that have a node try an edit, and write it."""

import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from difflib import SequenceMatcher
from functools import partial
from pathlib import PurePosixPath

from ...module_utils.engines.edit import digest, reconfigure
from .edit import Edit, Engine, Handler

# Lines are compared first, as that is quick, and then the words of those that differ.
_UNITS = (re.compile(r".*\n|.+"), re.compile(r"\w+|\W"))


@dataclass(frozen=True)
class Splice:
    start: int
    end: int
    text: str


@dataclass(frozen=True)
class Trial:
    """An edit for the engine's own parser to judge. It holds only what we add, so none of the file's passwords."""

    kind: str
    handler: Handler
    # The hash of the file that the splices fit.
    replaces: str
    splices: list[Splice]

    @classmethod
    def of(cls, engine: Engine, handler: Handler, edit: Edit) -> Trial:
        return cls(engine.kind, handler, digest(engine.text), list(_splices(engine.text or "", edit.preview)))


def _splices(old: str, new: str, offset: int = 0, depth: int = 0) -> Iterator[Splice]:
    if depth == len(_UNITS):
        yield Splice(offset, offset + len(old), new)
        return
    before, after = (_UNITS[depth].findall(text) for text in (old, new))
    for tag, start, end, new_start, new_end in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        part = "".join(before[start:end])
        if tag != "equal":
            yield from _splices(part, "".join(after[new_start:new_end]), offset, depth + 1)
        offset += len(part)


def call_for(engine: Engine, handler: Handler, edit: Edit, timeout: int, remove: bool) -> partial[None]:
    old = engine.text if edit.path == engine.path else engine.templates.get(PurePosixPath(edit.path).name)
    request = {
        "handler": asdict(handler),
        "remove": remove,
        "path": edit.path,
        "text": edit.text,
        "preview": edit.preview,
        "undone": edit.undone,
        "replaces": digest(old),
    }
    return partial(reconfigure, kind=engine.kind, edit=request, timeout=timeout)
