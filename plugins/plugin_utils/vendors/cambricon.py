"""Cambricon's MLUs."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, replace

from .. import cnmon, datafile, npu_smi, versions
from ..chips import Hardware
from ..errors import InputError, ProvisionError
from ..model import Json, Problem, listing
from ..release_sources import Release, package_arch
from ..releases import Catalog
from ..settings import Settings
from .base import Reading

TOOL = "cnmon"
PARTS: tuple[str, ...] = ("driver",)
PLUGIN = "mlu_plugin"
RESOURCE_PREFIX = "cambricon.com/"
# A slice's table is unpublished, so the pod's own exit is what counts.
SUCCEEDED = "cnmon succeeded"
SCRIPT = f"cnmon && echo {SUCCEEDED}"
CARD_COUNT = "cambricon.com/real-mlu-counts"
# HAMi counts memory in this unit, and wants this key, which no Node offers.
SMLU_UNIT_MB = 256
HAMI_KEY = "cambricon.com/vmlu"


def _own_functions(pci: list[dict[str, str]]) -> list[dict[str, str]]:
    vendor = datafile.load("cambricon")["vendor"]
    return [
        item
        for item in pci
        if item["vendor"] == vendor
        and item["class"].startswith("12")
        and not item.get("physfn")
        and item["driver"] != "vfio-pci"
    ]


def detect(pci: list[dict[str, str]], dmi_product: str) -> Hardware | None:
    cards = [
        (chip, item["device"] == spec["virtual"])
        for item in _own_functions(pci)
        for chip, spec in datafile.load("cambricon")["chips"].items()
        if item["device"] in (spec["device"], spec["virtual"])
    ]
    if len(set(cards)) > 1:
        names = listing(sorted({chip for chip, __ in cards}))
        raise ProvisionError(
            f"This host mixes kinds of card ({names}), and the device plugin takes all for the first. Move one kind."
        )
    if not cards:
        return None
    chip, virtual = cards[0]
    return Hardware(chip, chip.upper(), len(cards), "cambricon.com/mlu", [], {}, 0, "cambricon", virtual)


def unsupported(pci: list[dict[str, str]]) -> list[str]:
    names = datafile.load("cambricon")["unsupported"]
    return sorted({names[item["device"]] for item in _own_functions(pci) if item["device"] in names})


def read(driver: Json) -> Reading:
    fields = [npu_smi.parse_fields(card["information"]) for card in driver["cards"]]
    running = next((item.get("Driver Version", "").lstrip("v") for item in fields), "")
    firmwares = sorted({item["MCU Version"].lstrip("v") for item in fields if "MCU Version" in item})
    fix = "read `dmesg`; a card whose MCU firmware has another major version fails the driver's check"
    if not fields:
        return Reading(error=Problem("cnmon", "/proc/driver/cambricon lists no card", "every card there", fix))
    try:
        table = None if driver["cnmon"] is None else {card["card"]: card for card in cnmon.parse(driver["cnmon"])}
    except ProvisionError as error:
        return Reading(running, firmwares, error=Problem("cnmon", f"cnmon fails: {error}", "a table of cards", fix))
    chips = [
        {
            "npu_id": index,
            "chip_id": 0,
            "health": "OK",
            "memory_total_mb": table[index]["memory_total_mb"] if table else 0,
        }
        for index in (int(card["index"]) for card in driver["cards"] if card["index"])
        if table is None or index in table
    ]
    return Reading(running, firmwares, chips)


@dataclass(frozen=True)
class _Packages(Catalog):
    """Cambricon publishes none, so these are the user's, in this host's format."""

    def find(self, chip: str, arch: str, version: str | None = None, kind: str = "driver") -> Release | None:
        fitting = [item for item in self.releases if kind == "driver" and item.arch in ("", arch)]
        return next(
            (item for item in reversed(fitting) if version is None or versions.same(item.version, version)), None
        )

    def select(self, chip: str, arch: str, version: str | None = None, kind: str = "driver") -> Release:
        release = self.find(chip, arch, version, kind)
        if not release:
            known = listing(item.package for item in self.releases) or "none"
            raise InputError(
                f"No Cambricon driver {version or 'package'} is known for this system on {arch}. Known: {known}."
            )
        return release


def releases(settings: Settings, catalog: Catalog, facts: Json, hardware: Hardware) -> tuple[Settings, Catalog]:
    suffix = ".deb" if facts["package_manager"] == "apt" else ".rpm"
    known = [
        Release(
            "driver",
            hardware.chip,
            package_arch(item["package"]) or "",
            item["version"],
            item["package"],
            item["url"],
            item["sha256"],
        )
        for item in settings.mlu_packages
        if item["package"].endswith(suffix)
    ]
    own = replace(settings, driver_version=settings.mlu_driver_version, driver_min_version="", driver_max_version="")
    return own, _Packages(tuple(sorted(known, key=lambda item: versions.sort_key(item.version))))


def release_advice(kind: str) -> str:
    return "name Cambricon's deb or rpm in npu_mlu_packages, and check npu_mlu_driver_version"


def allocatable(settings: Settings, hardware: Hardware, chips: list[Json]) -> dict[str, int]:
    base = f"cambricon.com/{hardware.chip}" if settings.mlu_device_type else hardware.resource
    count, instances = hardware.chip_count, Counter[str]()
    for item in settings.mlu_mim_instances:
        instances[f"{base}.mim-{re.sub('[+]', '-', item['name'])}"] += item["count"] * count
    by_mode = {
        "env-share": {f"{base}.share": count * settings.mlu_virtualization_num},
        "dynamic-smlu": {
            f"{base}.smlu.vcore": count * 100,
            f"{base}.smlu.vmemory": sum(chip["memory_total_mb"] // SMLU_UNIT_MB for chip in chips),
        },
        "mim": dict(instances),
    }
    return {**by_mode.get(settings.mlu_mode, {base: count}), CARD_COUNT: count}


def requests(free: dict[str, int], whole_node_only: bool, idle: bool) -> list[dict[str, int]]:
    keys = [key for key in free if key != CARD_COUNT]
    if keys[0].endswith(".vcore"):
        return [{**dict.fromkeys(keys, 1), HAMI_KEY: 1}] if all(free[key] > 0 for key in keys) else []
    return [{key: 1} for key in keys if free[key] > 0]


def judge_output(text: str, limits: dict[str, int], where: str) -> list[Problem]:
    found = f"cnmon in the {where} failed: {' '.join(text.split())[-300:]}"
    fix = "the host's driver works, so read the device plugin's log, and check npu_validation_image"
    return [] if SUCCEEDED in text else [Problem("validation", found, "it to see its card", fix)]
