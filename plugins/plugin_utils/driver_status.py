"""Judges a node's driver from its facts. Planning and verification both use this one judgement."""

from __future__ import annotations

from dataclasses import dataclass

from . import npu_smi, versions
from .chips import Hardware
from .model import Json, Problem, listing

DEVICE_IN_USE = -8020
# The device plugin schedules onto a chip in Warning, so it is reported and not failed.
USABLE = ("OK", "Warning")


@dataclass(frozen=True)
class DriverStatus:
    state: str  # bare, working, reboot_pending, not_loaded or broken
    installed: str
    running: str
    firmware: str
    chips: list[Json]
    busy_chips: list[int]
    error: Problem | None
    # The firmware that was installed last, if the cards run another.
    dormant_firmware: str = ""


def judge(facts: Json, hardware: Hardware) -> DriverStatus:
    driver = facts["driver"]
    if not driver["version"] and not driver["loaded"]:
        return DriverStatus("bare", "", "", "", [], [], None)
    table: Json = {"driver_version": "", "chips": [], "processes": []}
    error, code = None, None
    try:
        table = npu_smi.parse_info(driver["smi"])
    except npu_smi.NpuSmiError as failure:
        holders = listing(f"{item['name']} (PID {item['pid']})" for item in driver["holders"] if not item["in_pod"])
        found = f"npu-smi fails: {failure.cause.rstrip('.')}" + (f"; held by {holders}" if holders else "")
        error, code = Problem("npu-smi", found, "a table of chips", failure.fix.rstrip(".")), failure.code
    running = (table["driver_version"] or "").lower()
    firmwares = sorted(
        {npu_smi.parse_fields(board).get("Firmware Version", "NA") for board in driver["boards"]} - {"NA"}
    )
    live = {
        "driver": code == DEVICE_IN_USE
        or (versions.same(running, driver["version"]) and len(table["chips"]) >= hardware.chip_count),
        "firmware": all(versions.same(version, driver["firmware"]) for version in firmwares),
    }
    if not driver["loaded"] and facts["kernel"]["running"] not in facts["kernel"]["with_driver"]:
        state = "not_loaded"
    elif driver["reboot_requested"] or not all(live[part] for part in driver["installed_this_boot"]):
        state = "reboot_pending"
    elif error:
        state = "broken" if driver["loaded"] else "not_loaded"
    else:
        state = "working"
    used = {(process["npu_id"], process["chip_id"]) for process in table["processes"]}
    busy = [index for index, chip in enumerate(table["chips"]) if (chip["npu_id"], chip["chip_id"]) in used]
    dormant = "" if live["firmware"] else driver["firmware"]
    return DriverStatus(
        state, driver["version"].lower(), running, "_".join(firmwares), table["chips"], busy, error, dormant
    )


def problems(status: DriverStatus, hardware: Hardware, wanted: str) -> list[Problem]:
    """Everything that keeps the host's side from being green."""
    if status.state == "bare":
        return [Problem("no-driver", "no driver", "a running driver", "run site.yml")]
    if status.state == "not_loaded":
        found = f"driver {status.installed} is installed and not loaded"
        return [Problem("not-loaded", found, "a running driver", "run site.yml to rebuild it, and read `dmesg`")]
    if status.state == "reboot_pending":
        return [Problem("reboot-pending", "an install that is not live yet", "a reboot", "run site.yml")]
    if status.error:
        return [status.error]
    found_problems = []
    if len(status.chips) != hardware.chip_count:
        found_problems.append(
            Problem(
                "chip-count",
                f"npu-smi lists {len(status.chips)} chips",
                f"the {hardware.chip_count} that are on the PCI bus",
                "read `dmesg` for the chip that did not start; power-cycle the server, then reseat or replace the card",
            )
        )
    found_problems += [
        Problem(
            "chip-health",
            f"NPU {chip['npu_id']} chip {chip['chip_id']} is in state {chip['health']}",
            "OK",
            f"run `npu-smi info -t health -i {chip['npu_id']} -c {chip['chip_id']}` and act on its error code",
        )
        for chip in status.chips
        if chip["health"] not in USABLE
    ]
    if wanted and not versions.same(status.running, wanted):
        found = f"driver {status.running} is running"
        found_problems.append(Problem("driver-version", found, wanted, "run upgrade.yml"))
    return found_problems


def warnings(status: DriverStatus) -> list[str]:
    return [
        f"NPU {chip['npu_id']} chip {chip['chip_id']} is in state Warning; see `npu-smi info -t health`"
        for chip in status.chips
        if chip["health"] == "Warning"
    ]
