"""Sets values in TOML text and leaves every other byte as it was.

tomlkit parses and writes each statement. It is not given the whole file to write, because it regroups tables that
are out of order, which is how containerd's files grow.
"""

from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

lazy import tomlkit

from ..core.errors import ProvisionError
from .edit import line_end

Keys = tuple[str, ...]
Table = dict[str, Any]


@dataclass(frozen=True)
class _Statement:
    """A table's header, which has no key, or a key with its value."""

    table: Keys
    key: Keys
    start: int
    end: int


def parse(text: str, path: str) -> Table:
    try:
        return dict(tomlkit.parse(text).unwrap())
    except tomlkit.exceptions.TOMLKitError as error:
        reason = str(error).rpartition(" at line ")[0] or str(error)
        raise ProvisionError(
            f"{path} is not valid TOML at line {_first_bad_line(text)}: {reason.rstrip('.')}. Correct it and run again."
        ) from error


def table_at(document: Table, keys: Keys) -> Table:
    """The table under those keys; empty if there is none."""
    for key in keys:
        value = document.get(key)
        document = value if isinstance(value, dict) else {}
    return document


def merged(base: Table, overrides: Table) -> Table:
    return base | {
        key: merged(table_at(base, (key,)), value) if isinstance(value, dict) else value
        for key, value in overrides.items()
    }


def can_append(text: str, table: Keys) -> bool:
    """Whether a header for that table may follow the text, which TOML forbids once the table is defined."""
    return not any(
        statement.table == table
        or (statement.key and len(statement.table) < len(table) and _overlap(statement.table + statement.key, table))
        for statement in _statements(text)
    )


def update(text: str, values: Table, table: Keys = ()) -> str:
    """The text with those values, nested as in the document, added or replaced."""
    for key, value in values.items():
        if not isinstance(value, dict):
            text = _set(text, (*table, key), value)
    for key, value in values.items():
        if isinstance(value, dict):
            text = update(text, value, (*table, key))
    return text


def _set(text: str, keys: Keys, value: object) -> str:
    statements = _statements(text)
    for statement in statements:
        if statement.key and _starts_with(keys, statement.table + statement.key):
            edited = _set_inside(text[statement.start : statement.end], keys[len(statement.table) :], value)
            return text[: statement.start] + edited + text[statement.end :]
    table = max((s.table for s in statements if _starts_with(keys[:-1], s.table)), key=len, default=())
    key = keys[len(table) :]
    # A table that dotted keys define has to be continued with dotted keys.
    neighbours = [s for s in statements if s.table == table and (len(key) == 1 or s.key[:1] == key[:1])]
    if neighbours:
        last = neighbours[-1]
        line = text[last.start : last.end]
        indent = line[: len(line) - len(line.lstrip())] + ("" if last.key else "  ")
        return _insert(text, last.end, [indent + _assignment(key, value)])
    if len(keys) == 1:
        return _insert(text, 0, [_assignment(keys, value)])
    gap = [""] if text.strip() else []
    return _insert(text, len(text), [*gap, f"[{_dotted(keys[:-1])}]", "  " + _assignment(keys[-1:], value)])


def _set_inside(statement: str, keys: Keys, value: object) -> str:
    """Replaces a statement's value, or sets one within its inline table."""
    document = tomlkit.parse(statement)
    table: Any = document
    for key in keys[:-1]:
        if key not in table:
            table[key] = tomlkit.inline_table()
        table = table[key]
    table[keys[-1]] = value
    return str(document.as_string())


def _insert(text: str, position: int, lines: list[str]) -> str:
    newline = line_end(text)
    opening = newline if position and text[position - 1] != "\n" else ""
    return text[:position] + opening + "".join(line + newline for line in lines) + text[position:]


def _assignment(key: Keys, value: object) -> str:
    array = tomlkit.array()
    array.append(value)
    return f"{_dotted(key)} = {array.as_string()[1:-1]}"


def _dotted(keys: Keys) -> str:
    return ".".join(tomlkit.key(key).as_string() for key in keys)


def _starts_with(keys: Keys, prefix: Keys) -> bool:
    return keys[: len(prefix)] == prefix


def _overlap(one: Keys, other: Keys) -> bool:
    return _starts_with(one, other) or _starts_with(other, one)


def _statements(text: str) -> list[_Statement]:
    statements = []
    table: Keys = ()
    start = end = 0
    for line in text.split("\n"):
        end = min(end + len(line) + 1, len(text))
        keys = _keys_of(text[start:end])
        if keys is None:
            # An array or a string goes on in the next line.
            continue
        if text[start:end].lstrip().startswith("["):
            table = keys
            statements.append(_Statement(table, (), start, end))
        elif keys:
            statements.append(_Statement(table, keys, start, end))
        start = end
    return statements


@lru_cache(maxsize=4096)
def _keys_of(statement: str) -> Keys | None:
    """The keys that a statement names: none for a comment, and None if it is not complete."""
    try:
        item: object = tomlkit.parse(statement)
    except tomlkit.exceptions.TOMLKitError:
        return None
    keys = []
    while isinstance(item, Mapping) and item and not isinstance(item, tomlkit.items.InlineTable):
        key, item = next(iter(item.items()))
        keys.append(str(key))
    return tuple(keys)


def _first_bad_line(text: str) -> int:
    """Where the first bad statement starts. tomlkit gives no line, or a later one, for a repeated key or table."""
    statements = _statements(text)
    bad = bisect_left(statements, True, key=lambda statement: not _is_valid(text[: statement.end]))
    if bad < len(statements):
        return text.count("\n", 0, statements[bad].start) + 1
    good = statements[-1].end if statements else 0
    rest = enumerate(text[good:].split("\n"), text.count("\n", 0, good) + 1)
    return next((number for number, line in rest if _keys_of(line + "\n") is None), 1)


def _is_valid(text: str) -> bool:
    try:
        tomlkit.parse(text).unwrap()
    except tomlkit.exceptions.TOMLKitError:
        return False
    return True


def without(text: str, keys: Keys) -> str:
    """The text less the value or the table at those keys. Comments stay."""
    for statement in reversed(_statements(text)):
        if _starts_with(statement.table + statement.key, keys):
            text = text[: statement.start] + text[statement.end :]
    return text
