"""The differences between what a host's chips have and what they want."""

import re
from dataclasses import dataclass

from ...core.names import Json
from ...core.steps import Phase, Step, Tag, harmless
from . import routes
from .fleet import Member
from .ports import Config, Port


@dataclass(frozen=True)
class SetAddresses(Step):
    name = "roce"
    # It evicts nothing, and is refused while a job runs.
    traits = harmless(Phase.CHANGE, Tag.DRIVER, rights=())

    commands: list[Json]
    # What /etc/hccn.conf must say, by key.
    lines: dict[str, str]
    # They take the place of its rules, routes and ARP entries. With none, those stay.
    routes: list[str]


class Uncordon(Step):
    name = "release"
    traits = SetAddresses.traits


def plan(member: Member) -> None:
    commands: list[Json] = []
    lines: dict[str, str] = {}
    described, new_routes = [], routes.changed(member)
    for port in (port for port in member.ports if port.device in member.wanted):
        wanted = member.wanted[port.device]
        own = [{"device": port.device, "arguments": arguments} for arguments in _setters(port, wanted)]
        stale = {key: value for key, value in vars(wanted).items() if value and value != getattr(port.stored, key)}
        commands += own
        lines |= {f"{key}_{port.device}": value for key, value in stale.items()}
        old = port.live.address
        moves = old not in ("", wanted.address)
        if own or stale:
            before, where = f" (was {old})" if moves else "", "" if own else " in /etc/hccn.conf"
            described.append(f"chip {port.device} {wanted.interface}{before}{where}")
        if moves and not new_routes and re.search(rf"^(ip_r|arp_).*\b{re.escape(old)}\b", member.conf, re.MULTILINE):
            member.plan.notes.append(
                f"your rules in /etc/hccn.conf still name {old}, the old address of chip {port.device}"
            )
    if new_routes:
        described.append("the policy routes")
    if described:
        member.plan.add(SetAddresses(f"set {', '.join(described)}", commands, lines, new_routes))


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
