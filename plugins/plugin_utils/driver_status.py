"""Judges a node's driver from its facts. Planning and verification both use this one judgement."""

from __future__ import annotations

from dataclasses import dataclass

from . import versions
from .chips import Hardware
from .model import Json, Problem
from .vendors.registry import VENDORS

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
    reading = VENDORS[hardware.vendor].read(driver)
    live = {
        "driver": reading.in_use
        or (versions.same(reading.running, driver["version"]) and len(reading.chips) >= hardware.chip_count),
        "firmware": all(versions.same(version, driver["firmware"]) for version in reading.firmwares),
    }
    if not driver["loaded"] and facts["kernel"]["running"] not in facts["kernel"]["with_driver"]:
        state = "not_loaded"
    elif driver["reboot_requested"] or not all(live[part] for part in driver["installed_this_boot"]):
        state = "reboot_pending"
    elif reading.error:
        state = "broken" if driver["loaded"] else "not_loaded"
    else:
        state = "working"
    dormant = "" if live["firmware"] else driver["firmware"]
    firmware = "_".join(reading.firmwares)
    return DriverStatus(
        state,
        driver["version"].lower(),
        reading.running,
        firmware,
        reading.chips,
        reading.busy_chips,
        reading.error,
        dormant,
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
                f"{VENDORS[hardware.vendor].TOOL} lists {len(status.chips)} chips",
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


def firmware_problems(status: DriverStatus) -> list[Problem]:
    found, fix = f"the cards run firmware {status.firmware}", "power-cycle the server, and run again"
    problem = Problem("firmware-version", found, f"the flashed {status.dormant_firmware}", fix)
    return [problem] if status.dormant_firmware else []


def warnings(status: DriverStatus) -> list[str]:
    return [
        f"NPU {chip['npu_id']} chip {chip['chip_id']} is in state Warning; see `npu-smi info -t health`"
        for chip in status.chips
        if chip["health"] == "Warning"
    ]
