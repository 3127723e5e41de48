"""A chip's RoCE port, from what hccn_tool and /etc/hccn.conf say of it."""

import re
from dataclasses import dataclass, field
from ipaddress import IPv4Interface

from ....module_utils.ascend.roce import UNSET
from ...core import typed
from ...core.names import Json

CHIPS = ("910", "910b", "a3")
ADDRESS = r"\s*:\s*(\d{1,3}(?:\.\d{1,3}){3})"


@dataclass(frozen=True)
class Config:
    """In /etc/hccn.conf, each field is a key, followed by _ and the device's id."""

    address: str = ""
    netmask: str = ""
    gateway: str = ""
    netdetect: str = ""

    def __str__(self) -> str:
        return ", ".join(f"{key} {value or 'unset'}" for key, value in vars(self).items())

    @property
    def interface(self) -> IPv4Interface:
        return IPv4Interface(f"{self.address}/{self.netmask or 32}")


@dataclass(frozen=True)
class Port:
    device: int
    live: Config
    stored: Config
    link: str = "UP"
    health: str = "Success"
    tls: str = ""
    # What the tool said, if it could not tell the address.
    error: str = ""
    super_device: str = ""
    super_pod: str = ""
    mac: str = ""


@dataclass(frozen=True)
class PortFacts:
    """What a node says; nothing if it has no ports, or no driver."""

    # By device and query: what the tool printed.
    ports: dict[str, dict[str, str]] = field(default_factory=dict)
    conf: str = ""
    conf_is_link: bool = False

    @classmethod
    def of(cls, raw: Json) -> PortFacts:
        return typed.parse(raw, cls)


def read(facts: PortFacts) -> list[Port]:
    conf = dict(re.findall(r"^[ \t]*(\w+)[ \t]*=[ \t]*(\S*)", facts.conf, re.MULTILINE))
    return [_port(int(device), facts.ports[device], conf) for device in sorted(facts.ports, key=int)]


def _port(device: int, said: dict[str, str], conf: dict[str, str]) -> Port:
    def find(query: str, pattern: str) -> str:
        match = re.search(pattern, said.get(query, ""))
        return match[1].strip() if match and match[1] != "0.0.0.0" else ""

    live = Config(
        find("ip", f"ipaddr{ADDRESS}"),
        find("ip", f"netmask{ADDRESS}"),
        find("gateway", f"gateway{ADDRESS}"),
        find("netdetect", f"netdetect address{ADDRESS}"),
    )
    understood = "ipaddr" in said["ip"] or UNSET in said["ip"]
    return Port(
        device,
        live,
        Config(*(conf.get(f"{key}_{device}", "") for key in vars(live))),
        link=find("link", r"link status:(.*)"),
        health=find("net_health", r"net health status:(.*)"),
        tls=find("tls", r"tls switch\[(\d)\]"),
        error="" if understood else " ".join(said["ip"].split())[-200:] or "nothing",
        super_device=find("spod", r"SDID\s*:\s*(\d+)"),
        super_pod=find("spod", r"Super Pod ID\s*:\s*(\d+)"),
        mac=find("mac", r"mac addr:\s*([0-9A-Fa-f:]{17})"),
    )


def answered(ping: str) -> bool:
    match = re.search(r"\d+ packets transmitted, (\d+) received", ping)
    return bool(match and int(match[1]))
