"""The hosts of the RoCE network, and what the tasks of one run hand to each other about them."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..model import Json, Plan, Problem
from .ports import Config, Port

IN_MAINTENANCE = Problem("maintenance", "the Node is in maintenance", "it verified first", "run site.yml")


@dataclass(frozen=True)
class Wishes:
    """One host's npu_roce_* variables."""

    addresses: list[str] = field(default_factory=list)
    netmask: str = ""
    subnets: list[str] = field(default_factory=list)
    gateways: list[str] = field(default_factory=list)
    detect_addresses: list[str] = field(default_factory=list)
    reserved: list[str] = field(default_factory=list)
    fabric: str = ""


@dataclass
class Member:
    host: str
    machine: str
    ports: list[Port]
    wishes: Wishes = field(default_factory=Wishes)
    # A host outside the run is only read, for its addresses and as a peer to compare with.
    in_run: bool = True
    # Its address on the management network.
    address: str = ""
    super_pod: bool = False
    plan: Plan = field(default_factory=Plan)
    wanted: dict[int, Config] = field(default_factory=dict)
    # By device: the host that it pings, and that chip's address. Then the devices that got no answer.
    pings: dict[int, tuple[str, str]] = field(default_factory=dict)
    unanswered: list[int] = field(default_factory=list)
    pending: bool = False
    skipped: bool = False


def machine_of(facts: Json) -> str:
    return "{machine_id}/{system_uuid}".format_map(facts["identity"])
