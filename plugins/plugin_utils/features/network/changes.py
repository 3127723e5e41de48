"""The differences between what a host's chips have and what they want."""

from __future__ import annotations

import re

from ..model import Json
from .fleet import Member
from .ports import Config, Port


def plan(member: Member, conf: str) -> None:
    commands: list[Json] = []
    lines: dict[str, str] = {}
    described = []
    for port in (port for port in member.ports if port.device in member.wanted):
        wanted = member.wanted[port.device]
        own = [{"device": port.device, "arguments": arguments} for arguments in _setters(port, wanted)]
        stale = {key: value for key, value in vars(wanted).items() if value and value != getattr(port.stored, key)}
        commands += own
        lines |= {f"{key}_{port.device}": value for key, value in stale.items()}
        old = port.live.address
        if own or stale:
            before = f" (was {old})" * (old not in ("", wanted.address)) + " in /etc/hccn.conf" * (not own)
            described.append(f"chip {port.device} {wanted.interface}{before}")
        if old not in ("", wanted.address) and re.search(rf"^(ip_r|arp_).*\b{re.escape(old)}\b", conf, re.MULTILINE):
            member.plan.notes.append(
                f"your rules in /etc/hccn.conf still name {old}, the old address of chip {port.device}"
            )
    if described:
        member.plan.add("roce", f"set {', '.join(described)}", commands=commands, lines=lines)


def _setters(port: Port, wanted: Config) -> list[list[str]]:
    moves = (port.live.address, port.live.netmask) != (wanted.address, wanted.netmask)
    setters = [
        (moves, ["-ip", "-s", "address", wanted.address, "netmask", wanted.netmask]),
        # A new address takes the default route with it.
        (
            wanted.gateway and (moves or wanted.gateway != port.live.gateway),
            ["-gateway", "-s", "gateway", wanted.gateway],
        ),
        (wanted.netdetect not in ("", port.live.netdetect), ["-netdetect", "-s", "address", wanted.netdetect]),
    ]
    return [arguments for needed, arguments in setters if needed]
