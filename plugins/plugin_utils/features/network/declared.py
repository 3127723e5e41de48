"""Checks the npu_roce_* variables."""

from __future__ import annotations

from collections.abc import Callable
from ipaddress import IPv4Address, IPv4Interface, IPv4Network

from ..errors import InputError

MOST_ENTRIES = 4096


def _each(kind: Callable[[str], object], described: str, texts: list[str]) -> list[str]:
    if len(texts) > MOST_ENTRIES:
        raise InputError(f"it has more than {MOST_ENTRIES} entries")
    for text in texts:
        try:
            kind(text.strip())
        except ValueError as error:
            raise InputError(f"{text!r:.60} is not {described} ({error!s:.100})") from error
    return [text.strip() for text in texts]


def addresses(texts: list[str]) -> list[str]:
    return _each(IPv4Address, "an IPv4 address", texts)


def interfaces(texts: list[str]) -> list[str]:
    return _each(IPv4Interface, "an IPv4 address, with or without its /prefix", texts)


def networks(texts: list[str]) -> list[str]:
    return _each(IPv4Network, "an IPv4 subnet such as 10.20.0.0/24", texts)


def netmask(text: str) -> str:
    _each(lambda mask: IPv4Network(f"0.0.0.0/{mask}"), "a netmask such as 255.255.255.0 or 24", [text.lstrip("/")])
    return text.lstrip("/")
