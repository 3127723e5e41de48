"""Adds a runtime to Docker's daemon.json, and leaves the rest of the text as it was."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ..core.errors import ProvisionError
from .edit import Edit, Engine, Handler, foreign_handler, kept_default, line_end

_BETWEEN_VALUES = re.compile(r"[\s,:]*")


def edit(engine: Engine, handler: Handler) -> Edit:
    path, old = engine.path, engine.text or ""
    text = old if old.strip() else "{}\n"
    config = _parse(text, path)
    runtimes = config.get("runtimes") or {}
    # Docker refuses a setting that is both a flag and in its file.
    by_flag = dict(value.partition("=")[::2] for value in engine.flags.get("add-runtime", ()))
    default_flag = "".join(engine.flags.get("default-runtime", [])[-1:])
    if by_flag:
        _refuse_other_flags(by_flag, path, handler)
    elif handler.name in runtimes:
        found = runtimes[handler.name].get("path") if isinstance(runtimes[handler.name], dict) else None
        if found != handler.binary:
            raise foreign_handler(path, found, handler)
    elif runtimes:
        text = _set(text, _spans(text, text.index("{"))["runtimes"][0], handler.name, {"path": handler.binary}, depth=2)
    else:
        text = _set(text, text.index("{"), "runtimes", {handler.name: {"path": handler.binary}}, depth=1)
    default = default_flag or config.get("default-runtime") or "runc"
    note = ""
    if default == "runc" and not (default_flag or by_flag):
        text = _set(text, text.index("{"), "default-runtime", handler.name, depth=1)
    elif default != handler.name:
        note = f"{kept_default(default, handler)} With `docker run`, pass --runtime={handler.name}."
    text = old if by_flag else text
    return Edit(path, text, text != old, note, text, undo(replace(engine, text=text.strip()), handler).text)


def _refuse_other_flags(by_flag: dict[str, str], path: str, handler: Handler) -> None:
    if handler.name not in by_flag:
        raise ProvisionError(
            f"dockerd runs with --add-runtime, so it would not start with runtimes in {path}. Move those flags into "
            f"that file, or add --add-runtime {handler.name}={handler.binary} to them, and restart Docker."
        )
    if by_flag[handler.name] != handler.binary:
        raise foreign_handler("dockerd's command line", by_flag[handler.name], handler)


def _parse(text: str, path: str) -> dict[str, Any]:
    try:
        config = json.loads(text.removeprefix("\ufeff"))
    except json.JSONDecodeError as error:
        raise ProvisionError(
            f"{path} is not valid JSON at line {error.lineno}: {error.msg}. Correct it and run again."
        ) from error
    if not isinstance(config, dict) or not isinstance(config.get("runtimes") or {}, dict):
        raise ProvisionError(f'{path} must hold a JSON object, and "runtimes" in it too. Correct it and run again.')
    return config


def _values(text: str, opening: int) -> Iterator[tuple[Any, int, int]]:
    """The keys and values, in turn, of the object that opens at that position, each with its start and end."""
    end = opening + 1
    while (gap := _BETWEEN_VALUES.match(text, end)) and text[gap.end()] != "}":
        value, end = json.JSONDecoder().raw_decode(text, gap.end())
        yield value, gap.end(), end


def _spans(text: str, opening: int) -> dict[str, tuple[int, int]]:
    values = list(_values(text, opening))
    return {key: (start, end) for (key, __, __), (__, start, end) in zip(values[::2], values[1::2], strict=True)}


def _set(text: str, opening: int, key: str, value: object, depth: int) -> str:
    first_indent = re.search(r'\n([ \t]+)"', text)
    step = first_indent[1] if first_indent else "  "
    new_line = line_end(text) + step * depth
    written = json.dumps(value, indent=step).replace("\n", new_line)
    spans = _spans(text, opening)
    if key in spans:
        start, end = spans[key]
        return text[:start] + written + text[end:]
    member = f"{new_line}{json.dumps(key)}: {written}"
    if not spans:
        return (
            text[: opening + 1] + member + ("" if text[opening + 1] in "\r\n" else line_end(text)) + text[opening + 1 :]
        )
    last = max(end for __, end in spans.values())
    return f"{text[:last]},{member}{text[last:]}"


def undo(engine: Engine, handler: Handler) -> Edit:
    path, old = engine.path, engine.text or "{}"
    config = _parse(old, path)
    (config.get("runtimes") or {}).pop(handler.name, None)
    if config.get("default-runtime") == handler.name:
        # A reload keeps the old default unless the file names another.
        config["default-runtime"] = "runc"
    return Edit(path, json.dumps(config, indent=2, ensure_ascii=False) + "\n", True)
