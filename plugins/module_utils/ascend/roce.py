"""Reads, sets and pings the chips' RoCE ports with hccn_tool. The controller interprets the raw text."""

from __future__ import annotations

import re
import time
from collections.abc import Sequence
from pathlib import Path

from ..base.errors import Json, NodeError
from ..base.files import back_up, read, replacing
from ..base.programs import Output, tail
from ..base.records import exclusive
from . import state

CONF = Path("/etc/hccn.conf")
# The 910, 910B and A3.
PCI_DEVICES = ("d801", "d802", "d803")
# The 910 and A3, whose routes name MAC addresses.
ROUTED_DEVICES = ("d801", "d803")
ROUTE_LINE = re.compile(r"[ \t]*(ip_rule|ip_route|arp)_\d+[ \t]*=")
RECOVERY_SECONDS = 120
UNSET = "no ip was preset"
SECONDS = 20
# A ping that gets no answer may never end by itself.
PING_SECONDS = 10
BUSY_TRIES = 10


def device_ids(mapping: str) -> dict[int, tuple[str, str]]:
    """From `npu-smi info -m`: the NPU and chip id behind each of hccn_tool's ids, which on A3 is the physical one."""
    column = 3 if "Phy-ID" in mapping else 0
    rows = (line.split() for line in mapping.splitlines())
    return {int(row[column]): (row[0], row[1]) for row in rows if len(row) > 3 and "".join(row[:3]).isdigit()}


def hccn(device: int, *arguments: str, seconds: int = SECONDS) -> Output:
    """One call at a time, as it refuses to work beside another of itself, such as the exporter's."""
    for _try in range(BUSY_TRIES):
        output = state.run_tool("hccn_tool", ["-i", str(device), *arguments], seconds)
        if "hccn_tool is busy" not in output.text:
            break
        time.sleep(0.5)
    return output


def observe(macs: bool = False) -> Json:
    mapping = state.run_tool("npu-smi", ["info", "-m"]).text
    ports = {}
    for device, (npu, chip) in device_ids(mapping).items():
        ports[str(device)] = _port(device)
        if macs:
            ports[str(device)]["mac"] = hccn(device, "-mac", "-g").text
        if "Phy-ID" in mapping:
            spod = ["info", "-t", "spod-info", "-i", npu, "-c", chip]
            ports[str(device)]["spod"] = state.run_tool("npu-smi", spod).text
    return {"ports": ports, "conf": read(CONF), "conf_is_link": CONF.is_symlink()}


def observe_addresses() -> Json:
    """One query for each port, where `observe` makes six."""
    devices = device_ids(state.run_tool("npu-smi", ["info", "-m"]).text)
    return {"ports": {str(device): {"ip": hccn(device, "-ip", "-g").text} for device in devices}}


def _port(device: int) -> dict[str, str]:
    address = hccn(device, "-ip", "-g").text
    # Only a port with an address is judged by its link and health.
    queries = ["gateway", "netdetect", "tls", *([] if UNSET in address else ["link", "net_health"])]
    return {"ip": address, **{name: hccn(device, f"-{name}", "-g").text for name in queries}}


def ping(targets: dict[str, str]) -> dict[str, str]:
    return {
        device: hccn(int(device), "-ping", "-g", "address", address, seconds=PING_SECONDS).text
        for device, address in targets.items()
    }


@exclusive()
def configure(commands: list[Json], lines: dict[str, str], routes: Sequence[str] = ()) -> None:
    if CONF.exists():
        back_up(CONF)
    for command in commands:
        output = hccn(command["device"], *command["arguments"])
        if output.code:
            raise NodeError(
                f"`hccn_tool -i {command['device']} {' '.join(command['arguments'])}` failed: {tail(output.text, 3)}"
            )
    # The tool stores what it sets, but not what was right on the chip and wrong in the file.
    old = CONF.read_bytes() if CONF.exists() else b""
    new = with_lines(old, lines)
    if new != old:
        _write(new)
    if routes:
        _replace_routes(new, routes)


def _write(content: bytes) -> None:
    with replacing(CONF, CONF.stat().st_mode & 0o777 if CONF.exists() else 0o644) as stream:
        stream.write(content)


def _replace_routes(before: bytes, routes: Sequence[str]) -> None:
    kept = [line for line in before.splitlines() if not ROUTE_LINE.match(line.decode(errors="replace"))]
    _write(b"\n".join([*kept, *(line.encode() for line in routes), b""]))
    output = state.run_tool("hccn_tool", ["-a", "-cfg", "recovery"], RECOVERY_SECONDS)
    if output.code:
        # Or a rerun would take the routes for set.
        _write(before)
        raise NodeError(f"`hccn_tool -a -cfg recovery` could not set the policy routes: {tail(output.text)}")


def with_lines(content: bytes, lines: dict[str, str]) -> bytes:
    """Keys such as ip_route_0 repeat, so the file is edited and never rebuilt."""
    for key, value in lines.items():
        line = f"{key}={value}".encode()
        content, found = re.subn(rb"(?m)^[ \t]*" + key.encode() + rb"[ \t]*=[^\r\n]*", line, content)
        if not found:
            content += b"\n" * (content[-1:] not in (b"", b"\n")) + line + b"\n"
    return content
