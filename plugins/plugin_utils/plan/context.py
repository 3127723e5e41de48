"""What the planner is given besides observations, and what it settles once for the whole fleet."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..cluster.state import Cluster, Node
from ..model import Plan, Step
from ..observation import Observation
from ..release_sources import Release
from ..settings import FleetSettings

# The parts of the work that each entry point does. A role that runs alone does its own and what that rests on.
EVERYTHING = frozenset(
    {
        "prereqs",
        "packages",
        "mindio",
        "driver",
        "runtime",
        "mode",
        "mlu_plugin",
        "labels",
        "operator",
        "monitoring",
        "reboot",
        "verify",
    }
)
SCOPES = {
    "site": EVERYTHING,
    "npu_plan": EVERYTHING,
    "npu_upgrade": EVERYTHING,
    "npu_report": EVERYTHING,
    # It needs only each host's Node.
    "npu_network": frozenset(),
    "npu_uninstall": frozenset({"removal"}),
    "npu_prereqs": frozenset({"prereqs"}),
    "npu_packages": frozenset({"packages"}),
    "npu_mindio": frozenset({"mindio"}),
    "npu_driver": frozenset({"prereqs", "driver", "reboot"}),
    "mlu_driver": frozenset({"prereqs", "driver", "mode", "labels", "mlu_plugin", "reboot"}),
    "npu_runtime": frozenset({"runtime"}),
    "npu_labels": frozenset({"labels"}),
    "npu_operator": frozenset({"labels", "operator"}),
    "npu_monitoring": frozenset({"monitoring"}),
    "npu_maintenance": frozenset({"reboot"}),
    "npu_verify": frozenset({"verify"}),
}


@dataclass(frozen=True)
class Run:
    entry: str = "site"
    # Some inventory hosts are not in this run, so a Node that we did not match may be one of them.
    partial: bool = False
    limited: bool = False
    check_mode: bool = False
    # The parts that tags leave out.
    left_out: frozenset[str] = frozenset()
    # Each chip and release that an earlier batch or play of this run has verified.
    proven: frozenset[tuple[str, str]] = frozenset()
    # Programs on the controller's PATH, and the sha256 of each controller file that the settings name.
    programs: frozenset[str] = frozenset()
    files: dict[str, str] = field(default_factory=dict)
    platform_login: bool = False
    # The text of the user's dashboards, by file name.
    dashboards: dict[str, str] = field(default_factory=dict)

    @property
    def parts(self) -> frozenset[str]:
        return SCOPES[self.entry] - self.left_out

    @property
    def upgrading(self) -> bool:
        return self.entry == "npu_upgrade"

    @property
    def uninstalling(self) -> bool:
        return self.entry == "npu_uninstall"

    @property
    def reads_only(self) -> bool:
        """None of this plan's steps will be carried out."""
        return self.entry in ("npu_report", "npu_network")

    @property
    def verify_only(self) -> bool:
        return self.parts == {"verify"}


@dataclass(frozen=True)
class Choices:
    settings: FleetSettings
    driver_owner: str
    runtime_owner: str
    # The operator's own version, and the one driver version that it gives every node.
    operator_version: str = ""
    driver_version: str = ""
    prebuilt_driver: bool = False
    mindcluster_version: str = ""
    # The fleet has Ascend cards, and so an Ascend side in its cluster.
    ascend: bool = True
    # Wanted versions replace those that are installed.
    upgrading: bool = False
    # What each component's switch comes to, with owners and other people's forms taken into account.
    switches: dict[str, bool] = field(default_factory=dict)


@dataclass(frozen=True)
class Target:
    """One host with a card, in its fleet."""

    seen: Observation
    node: Node | None
    choices: Choices
    cluster: Cluster


@dataclass(frozen=True)
class Need:
    release: Release
    stage_dir: str = ""


@dataclass
class Part(Plan):
    """One role's share of a node's plan, with the vendor packages that it rests on."""

    needs: list[Need] = field(default_factory=list)
    # The steps that put back what an upgrade replaces, and what nothing can put back.
    undo: dict[str, Step] = field(default_factory=dict)
    irreversible: list[str] = field(default_factory=list)
