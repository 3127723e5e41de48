"""This vendor's tables."""

from typing import Any

from ...core import datafile


def table(name: str) -> Any:
    return datafile.load(__file__, name)
