"""The variables of the RoCE network."""

from collections.abc import Callable
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv4Interface, IPv4Network
from typing import ClassVar

from ...config import checks
from ...config.section import Section
from ...core.errors import InputError
from ...core.names import Json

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


def _addresses(texts: list[str]) -> list[str]:
    return _each(IPv4Address, "an IPv4 address", texts)


def _interfaces(texts: list[str]) -> list[str]:
    return _each(IPv4Interface, "an IPv4 address, with or without its /prefix", texts)


def _networks(texts: list[str]) -> list[str]:
    return _each(IPv4Network, "an IPv4 subnet such as 10.20.0.0/24", texts)


def _netmask(text: str) -> str:
    _each(lambda mask: IPv4Network(f"0.0.0.0/{mask}"), "a netmask such as 255.255.255.0 or 24", [text.lstrip("/")])
    return text.lstrip("/")


@dataclass(frozen=True)
class NetworkSettings(Section):
    CHECKS: ClassVar[Json] = {
        **dict.fromkeys(("roce_subnets", "roce_reserved"), _networks),
        **dict.fromkeys(("roce_gateways", "roce_detect_addresses"), _addresses),
        "roce_addresses": _interfaces,
        "roce_netmask": _netmask,
        "rank_table": checks.controller_path,
        "host_address": lambda text: _addresses([text])[0],
    }

    roce_subnets: list[str]
    roce_addresses: list[str]
    roce_netmask: str
    roce_gateways: list[str]
    roce_detect_addresses: list[str]
    roce_reserved: list[str]
    roce_fabric: str
    rank_table: str
    rank_table_hosts: str
    host_address: str
    # Those of these hosts that a run leaves out keep their addresses.
    hosts: str


@dataclass(frozen=True)
class LedgerSettings(Section):
    FOR_FLEET = True
    CHECKS: ClassVar[Json] = {"roce_ledger": checks.controller_path}

    roce_release: list[str]
    roce_ledger: str
