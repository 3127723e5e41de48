"""Lengths of time, as a user writes and reads them."""

import re

from .errors import InputError

UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
LONGEST_DAYS = 365


def parse(text: str) -> int:
    """In seconds, which is also what a bare number means."""
    parts = re.fullmatch("".join(rf"(?:([0-9]{{1,9}}) ?{unit} ?)?" for unit in UNITS), text.lower())
    if re.fullmatch("[0-9]{1,9}", text):
        seconds = int(text)
    elif parts:
        seconds = sum(int(count or 0) * size for count, size in zip(parts.groups(), UNITS.values(), strict=True))
    else:
        raise InputError(f"{text!r} is not a length of time such as 600, 90m, 12h or 3d")
    if seconds > LONGEST_DAYS * UNITS["d"]:
        raise InputError(f"{text!r} is more than {LONGEST_DAYS} days")
    return seconds


def describe(seconds: float) -> str:
    for name, size in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {name}"
    return f"{seconds:.0f} s"
