"""One host as the planner sees it, and what to ask the node for."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

from . import chips, datafile, driver_status, engine_config
from .errors import ProvisionError
from .model import Json, Problem
from .releases import Catalog
from .settings import Settings
from .vendors import registry
from .vendors.base import Vendor

DRIVER_STAGE = "/tmp/driver_pkg"
MINDIO_STAGE = "/opt/openFuyao/mindio"
RUNTIME_BINARY = "/usr/local/Ascend/Ascend-Docker-Runtime/ascend-docker-runtime"
APT_KERNEL_PIN = "/etc/apt/preferences.d/npuops-kernel"
LIBC_KERNEL_HEADER = "/usr/include/linux/version.h"
VNPU_CONFIG = "/etc/vnpu.cfg"
LOG_ROOT = "/var/log/mindx-dl"
MINDCLUSTER_ACCOUNT = "hwMindX"
CONFIG_KEYS = ("text", "effective", "templates")


@dataclass
class Unobserved:
    """A host that gave no usable facts."""

    host: str
    problem: Problem


@dataclass
class Observation:
    host: str
    settings: Settings
    catalog: Catalog
    facts: Json
    hardware: chips.Hardware | None
    is_controller: bool = False
    # Answers to the questions that only a draft plan can ask: package sources, by source, and OS packages.
    sources: dict[str, Json] = field(default_factory=dict)
    os_rehearsal: Json = field(default_factory=dict)

    @property
    def cards(self) -> chips.Hardware:
        if not self.hardware:
            raise AssertionError("only hosts with a card are planned")
        return self.hardware

    @property
    def vendor(self) -> Vendor:
        return registry.VENDORS[self.cards.vendor]

    @property
    def allocatable(self) -> dict[str, int]:
        """What its Node must offer, the main resource first."""
        return self.vendor.allocatable(self.settings, self.cards, self.driver.chips)

    @cached_property
    def driver(self) -> driver_status.DriverStatus:
        return driver_status.judge(self.facts, self.cards)


def facts_request(settings: Settings, roce: bool = False) -> Json:
    logs = [f"{LOG_ROOT}/{item['log_folder']}" for item in datafile.load("components").values() if "log_folder" in item]
    return {
        "cards": registry.CARDS,
        "pci_vendors": registry.PCI_VENDORS,
        "commands": sorted({command for group in datafile.load("os_packages").values() for command in group}),
        "paths": [RUNTIME_BINARY, APT_KERNEL_PIN, LIBC_KERNEL_HEADER, VNPU_CONFIG, LOG_ROOT, *logs],
        "disks": [settings.work_dir, settings.driver_install_path],
        "stage_dirs": [DRIVER_STAGE, MINDIO_STAGE],
        "accounts": [settings.driver_user, settings.driver_group, MINDCLUSTER_ACCOUNT],
        "mindio_python": settings.mindio_python,
        "engine_config": True,
        "roce": roce,
        "containers": not settings.fleet.has_cluster,
    }


def interpret(host: str, settings: Settings, catalog: Catalog, facts: Json, controller_boot_id: str) -> Observation:
    engines = {kind: _without_secrets(engine) for kind, engine in facts.get("engines", {}).items()}
    hardware = registry.detect(facts["pci"], facts["dmi_product"])
    if hardware:
        settings, catalog = registry.VENDORS[hardware.vendor].releases(settings, catalog, facts, hardware)
    # A container shares its host's boot id, so this also finds the node that an AWX job runs on.
    is_controller = facts["identity"]["boot_id"] == controller_boot_id
    return Observation(host, settings, catalog, {**facts, "engines": engines}, hardware, is_controller)


def _without_secrets(engine: Json) -> Json:
    """A configuration can hold registry passwords, so only the verdict on it is kept."""
    public = {key: value for key, value in engine.items() if key not in CONFIG_KEYS}
    try:
        edit = engine_config.add_ascend_runtime(engine, RUNTIME_BINARY)
    except ProvisionError as error:
        return {**public, "refusal": str(error)}
    return {
        **public,
        "needs_edit": not engine_config.has_ascend_runtime(engine, RUNTIME_BINARY),
        "edit_path": edit.path,
        "note": edit.note,
    }
