"""The cards: their chips, and their flash, which outlives drivers and reboots."""

import json
from collections import namedtuple

from . import node
from .releases import FACTORY_FIRMWARE

FLASH = node.STATE / "firmware.json"

Chip = namedtuple("Chip", "logic_id npu_id chip_id bus_id")


def chips():
    slots = [(card["npu_id"], n, card["bus_id"]) for card in node.hardware()["cards"] for n in range(card["chips"])]
    return [Chip(logic_id, *slot) for logic_id, slot in enumerate(slots)]


def working_chips():
    return chips()[:-1] if node.fault("missing_chip") else chips()


def firmware():
    if FLASH.exists():
        return json.loads(FLASH.read_text())
    return {"running": FACTORY_FIRMWARE, "flashed": FACTORY_FIRMWARE, "flashes": 0}


def flash(version):
    state = firmware()
    FLASH.write_text(json.dumps({**state, "flashed": version, "flashes": state["flashes"] + 1}))


def activate_firmware():
    state = firmware()
    FLASH.write_text(json.dumps({**state, "running": state["flashed"]}))
