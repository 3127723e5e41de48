"""Huawei's Ascend NPUs."""

from __future__ import annotations

from .. import chips, npu_smi
from ..chips import Hardware
from ..model import Json, Problem, listing
from ..releases import Catalog
from ..settings import Settings
from .base import Reading

TOOL = "npu-smi"
PARTS: tuple[str, ...] = ("driver", "firmware")
PLUGIN = "device_plugin"
RESOURCE_PREFIX = "huawei.com/Ascend"
DEVICE_IN_USE = -8020
# An image's shell is not a login shell, so neither the tool nor its libraries need be on its paths.
SCRIPT = (
    "D=/usr/local/Ascend/driver; PATH=$PATH:/usr/local/bin:/usr/local/sbin:$D/tools; "
    "export LD_LIBRARY_PATH=$D/lib64:$D/lib64/common:$D/lib64/driver:$LD_LIBRARY_PATH; exec npu-smi info"
)


def detect(pci: list[dict[str, str]], dmi_product: str) -> Hardware | None:
    return chips.detect(pci, dmi_product)


def unsupported(pci: list[dict[str, str]]) -> list[str]:
    return chips.unsupported(pci)


def read(driver: Json) -> Reading:
    try:
        table = npu_smi.parse_info(driver["smi"])
    except npu_smi.NpuSmiError as failure:
        holders = listing(f"{item['name']} (PID {item['pid']})" for item in driver["holders"] if not item["in_pod"])
        found = f"npu-smi fails: {failure.cause.rstrip('.')}" + (f"; held by {holders}" if holders else "")
        error = Problem("npu-smi", found, "a table of chips", failure.fix.rstrip("."))
        return Reading(error=error, in_use=failure.code == DEVICE_IN_USE)
    firmwares = {npu_smi.parse_fields(board).get("Firmware Version", "NA") for board in driver["boards"]} - {"NA"}
    used = {(process["npu_id"], process["chip_id"]) for process in table["processes"]}
    busy = [index for index, chip in enumerate(table["chips"]) if (chip["npu_id"], chip["chip_id"]) in used]
    return Reading((table["driver_version"] or "").lower(), sorted(firmwares), table["chips"], busy)


def releases(settings: Settings, catalog: Catalog, facts: Json, hardware: Hardware) -> tuple[Settings, Catalog]:
    return settings, catalog


def release_advice(kind: str) -> str:
    return f"set npu_{kind}_version to one that is known, or add the release to npu_releases"


def allocatable(settings: Settings, hardware: Hardware, chips: list[Json]) -> dict[str, int]:
    return {hardware.resource: hardware.chip_count}


def requests(free: dict[str, int], whole_node_only: bool, idle: bool) -> list[dict[str, int]]:
    """Every free chip. Beside Ascend's Volcano, the plugin serves another scheduler's pod only if it takes them all."""
    return [free] if all(amount > 0 for amount in free.values()) and (idle or not whole_node_only) else []


def judge_output(text: str, limits: dict[str, int], where: str) -> list[Problem]:
    count = sum(limits.values())
    try:
        seen = len(npu_smi.parse_info(text)["chips"])
    except npu_smi.NpuSmiError as error:
        fix = f"{error.fix.rstrip('.')}. The host's driver works, so check the runtime and npu_validation_image"
        return [
            Problem("validation", f"npu-smi in the {where} failed: {error.cause.rstrip('.')}", "a table of chips", fix)
        ]
    fix = "check that the Ascend runtime is the one that started it"
    return [] if seen >= count else [Problem("validation", f"the {where} sees {seen} chips", str(count), fix)]
