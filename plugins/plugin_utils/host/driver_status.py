"""The state of a node's driver, judged from its facts."""

from dataclasses import dataclass, field
from enum import Enum, auto

from ..core import versions
from ..core.findings import Problem
from .facts import Facts
from .hardware import CardFirmware, Chip, Reading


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
    cards: list[CardFirmware] = field(default_factory=list)
    # Those that run another firmware than the one that was installed last.
    stale_cards: list[CardFirmware] = field(default_factory=list)

    @property
    def absent(self) -> bool:
        return self.state is DriverState.ABSENT


def judge(facts: Facts, reading: Reading) -> DriverStatus:
    driver = facts.driver
    read = [card for card in reading.firmwares if card.version]
    # A virtual machine's firmware is its host's to flash.
    judged = read if driver.firmware and not facts.virtual else []
    stale = [card for card in judged if not versions.same(card.version, driver.firmware)]
    live = {
        "driver": reading.in_use or versions.same(reading.running, driver.version),
        "firmware": not stale,
    }
    if not driver.loaded and facts.kernel.running not in facts.kernel.with_driver:
        state = DriverState.NOT_LOADED
    elif driver.reboot_requested or not all(live[part] for part in driver.installed_this_boot):
        state = DriverState.REBOOT_PENDING
    elif reading.error:
        state = DriverState.BROKEN if driver.loaded else DriverState.NOT_LOADED
    else:
        state = DriverState.WORKING
    firmware = "_".join(sorted({card.version for card in read}))
    return DriverStatus(
        state, driver.version.lower(), reading.running, firmware, reading.chips, reading.error, reading.firmwares, stale
    )
