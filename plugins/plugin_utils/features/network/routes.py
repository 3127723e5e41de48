"""The policy routes that Huawei's ascend-deployer gives the chips of a 910 or an A3, as lines of /etc/hccn.conf."""

import re

from ....module_utils.ascend.roce import ROUTE_LINE
from .fleet import Member
from .ports import Config

FIRST_TABLE = 100
# On one network, the chips of each such group get static ARP entries for each other.
GROUP_SIZE = 4
# The 910 as a PCIe card.
BOARDS_WITHOUT = ("0xc0", "0xdf", "0xe1")


def are_needed(chip: str, boards: list[str]) -> bool:
    ids = re.findall(r"Board ID\s*:\s*(\S+)", "\n".join(boards))
    return chip in ("910", "a3") and not any(board.lower() in BOARDS_WITHOUT for board in ids)


def changed(member: Member) -> list[str]:
    """All its route lines, if they are to change. A host with any that we would not have written keeps its own."""
    present = [line.strip() for line in member.conf.splitlines() if ROUTE_LINE.match(line)]
    wanted = _lines(member, member.wanted) if member.needs_routes else []
    before = _lines(member, {port.device: port.stored for port in member.ports}) if wanted else []
    if sorted(present) == sorted(wanted) or not _shapes(present) <= _shapes(before) | _shapes(wanted):
        return []
    return wanted


def _shapes(lines: list[str]) -> set[str]:
    """Without the MAC address, which changes with a card."""
    return {line.rpartition(" ")[0] if line.startswith("arp_") else line for line in lines}


def _lines(member: Member, configs: dict[int, Config]) -> list[str]:
    configs = {device: config for device, config in configs.items() if config.address and config.gateway}
    macs = {port.device: port.mac for port in member.ports if port.mac}
    one_network = len({config.gateway for config in configs.values()}) == 1
    lines = []
    for device, config in configs.items():
        table = f"table {FIRST_TABLE + device}"
        hops = {"0.0.0.0/0": config.gateway} | ({str(config.interface.network): config.address} if one_network else {})
        lines.append(f"ip_rule_{device}=add from {config.address} {table}")
        lines += [f"ip_route_{device}=add {target} via {hop} dev eth{device} {table}" for target, hop in hops.items()]
        lines += [
            f"arp_{device}=-i eth{device} -s {configs[peer].address} {macs[peer]}"
            for peer in configs
            if one_network and peer != device and peer // GROUP_SIZE == device // GROUP_SIZE and peer in macs
        ]
    return lines
