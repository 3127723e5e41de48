"""Checks on the mappings inside list variables."""

from __future__ import annotations

import re

from .errors import InputError
from .model import Json
from .release_sources import suggestion


def known_keys(entry: Json, keys: tuple[str, ...]) -> None:
    for key in (key for key in entry if key not in keys):
        raise InputError(f"unknown key {key!r}.{suggestion(key, keys)} The keys: {', '.join(keys)}")


def whole_number(value: object, what: str, least: int = 1) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", str(value).strip()) or int(str(value)) < least:
        raise InputError(f"{what} is {value!r}, which is not a whole number of {least} or more")
    return int(str(value))
