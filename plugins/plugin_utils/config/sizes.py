"""Refuses a value that is too deep or too large, before anything expands its YAML aliases."""

from collections.abc import Mapping
from typing import Any

import yaml

from ..core.errors import InputError

MAX_DEPTH, MAX_PARTS, MAX_CHARACTERS, MAX_SCALAR = 32, 200_000, 2**22, 2**16
TOO_DEEP = f"the value is nested more than {MAX_DEPTH} deep, or holds itself"
TOO_LARGE = "the value is too large, with its YAML aliases written out"


def check(value: object) -> None:
    waiting, parts, characters = [(value, 0)], 1, 0
    while waiting:
        item, depth = waiting.pop()
        if isinstance(item, Mapping):
            item = [*item.keys(), *item.values()]
        if isinstance(item, list | tuple | set):
            parts += len(item)
            waiting += [(inner, depth + 1) for inner in item]
        elif isinstance(item, str | bytes):
            characters += len(item)
        if depth > MAX_DEPTH:
            raise InputError(TOO_DEEP)
        if parts > MAX_PARTS or characters > MAX_CHARACTERS or (isinstance(item, int) and item.bit_length() > 1024):
            raise InputError(TOO_LARGE)


def load_yaml(text: str) -> Any:
    try:
        _check_text(text)
        value = yaml.load(text, yaml.CSafeLoader)
    except (yaml.YAMLError, ValueError) as error:
        # libyaml reads ahead, and may reach its own limit before we reach ours.
        raise InputError(TOO_DEEP if "nesting depth" in str(error) else "the text is neither YAML nor JSON") from error
    check(value)
    return value


def _check_text(text: str) -> None:
    """The loader itself expands the aliases of a merge key, so they are counted first."""
    parts = 0
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, yaml.CSafeLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, parts))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = parts - before
        parts += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if len(opened) > MAX_DEPTH:
            raise InputError(TOO_DEEP)
        if parts > MAX_PARTS or (isinstance(event, yaml.ScalarEvent) and len(event.value) > MAX_SCALAR):
            raise InputError(TOO_LARGE)
