"""Spelling and order of Huawei's versions: HDK, firmware, MindCluster, CANN and the operators."""

import datetime
import re

from .errors import InputError

_MAX_LENGTH = 64
_VERSION = re.compile(r"[0-9]+\.[0-9]+(?:[._+-][a-z0-9]+)*")
# A number, or a word with its counter: "rc1", and "rc.2" as the operator spells it.
_FIELD = re.compile(r"([0-9]+)|([a-z]+)\.?([0-9]*)")

# What may stand at one position, from oldest to newest. The end of a version ranks above the pre-release words
# and below the patches, which gives 25.5.0.b061 < 25.5.0 < 25.5.0.1 and 24.1.rc3 < 24.1.0.
_OTHER_WORD, _TEST, _ALPHA, _BETA, _CANDIDATE, _END, _HOT_PATCH, _NUMBER = range(8)
_WORDS = {
    "t": _TEST,
    "alpha": _ALPHA,
    "b": _BETA,
    "beta": _BETA,
    "rc": _CANDIDATE,
    "spc": _HOT_PATCH,
    "sph": _HOT_PATCH,
}

SortKey = tuple[tuple[tuple[int, str, int], ...], str]


def normalize(value: object) -> str:
    """The one spelling of a version: trimmed, in lower case and without a leading v."""
    if isinstance(value, bool | int | float | datetime.date):
        kind = "boolean" if isinstance(value, bool) else "date" if isinstance(value, datetime.date) else "number"
        raise InputError(
            f"The version {value} was read as a YAML {kind}, which loses its spelling (25.10 becomes 25.1). "
            'Write it in full and in quotes, such as "25.5.0".'
        )
    version = _fold(value) if isinstance(value, str) else ""
    if len(version) > _MAX_LENGTH or not _VERSION.fullmatch(version):
        raise InputError(f'{value!r:.80} is not a version. Write it as the vendor does: "25.5.0" or "25.3.RC1".')
    return version


def sort_key(version: str) -> SortKey:
    """A key that puts older versions first. Two keys are equal only if same() holds for their versions."""
    text = normalize(version)
    fields = [
        (_NUMBER, "", int(number)) if number else (_WORDS.get(word, _OTHER_WORD), word, int(counter or 0))
        for number, word, counter in _FIELD.findall(text)
    ]
    return (*fields, (_END, "", 0)), text


def same(a: str, b: str) -> bool:
    """Whether both name one version. An unknown version, which is empty, equals none, not even another unknown."""
    return bool(a and b and _fold(a)) and _fold(a) == _fold(b)


def _fold(text: str) -> str:
    return str(text).strip().lower().removeprefix("v")
