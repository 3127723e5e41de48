"""The state of a node's driver, judged from its facts."""

from dataclasses import dataclass, field
from enum import Enum, auto

from ..core import versions
from ..core.findings import Problem
from .facts import Facts
from .hardware import Chip, Reading


class DriverState(Enum):
    ABSENT = auto()
    NOT_LOADED = auto()
    REBOOT_PENDING = auto()
    BROKEN = auto()
    WORKING = auto()


@dataclass(frozen=True)
class DriverStatus:
    state: DriverState = DriverState.ABSENT
    installed: str = ""
    running: str = ""
    firmware: str = ""
    chips: list[Chip] = field(default_factory=list)
    error: Problem | None = None
    # The firmware that was installed last, if the cards run another.
    dormant_firmware: str = ""

    @property
    def absent(self) -> bool:
        return self.state is DriverState.ABSENT


def judge(facts: Facts, reading: Reading) -> DriverStatus:
    driver = facts.driver
    live = {
        "driver": reading.in_use or versions.same(reading.running, driver.version),
        "firmware": all(versions.same(version, driver.firmware) for version in reading.firmwares),
    }
    if not driver.loaded and facts.kernel.running not in facts.kernel.with_driver:
        state = DriverState.NOT_LOADED
    elif driver.reboot_requested or not all(live[part] for part in driver.installed_this_boot):
        state = DriverState.REBOOT_PENDING
    elif reading.error:
        state = DriverState.BROKEN if driver.loaded else DriverState.NOT_LOADED
    else:
        state = DriverState.WORKING
    dormant = "" if live["firmware"] else driver.firmware
    firmware = "_".join(reading.firmwares)
    return DriverStatus(state, driver.version.lower(), reading.running, firmware, reading.chips, reading.error, dormant)
