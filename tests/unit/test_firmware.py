"""Firmware is judged for each card, and a replaced card is flashed once."""

from dataclasses import replace

import pytest

from plugins.module_utils.ascend.vendor import Ascend
from plugins.module_utils.base import records
from plugins.module_utils.system import drivers, npu_facts
from plugins.plugin_utils.config.run import Goal
from plugins.plugin_utils.steps.driver import InstallDriver
from plugins.plugin_utils.steps.reboot import Reboot
from tests.unit.builders import FIRMWARE, TOOLS, codes, host, plan, working

UPGRADE = replace(TOOLS, goal=Goal.UPGRADE)
FACTORY = "7.1.0.3.220"
NEW_CARD = f"1/S1/{FACTORY}"


def planned(run=TOOLS, second=FACTORY, **driver):
    boards = [
        f"NPU ID : {number}\nSerial Number : S{number}\nFirmware Version : {version}\n"
        for number, version in enumerate((FIRMWARE, second))
    ]
    facts = working(boards=boards, **{"history": {"flashed": "25.5.0"}} | driver)
    return plan([host("a", facts, npu_operator_delivery="none")], run=run).nodes["a"]


def test_site_names_the_replaced_card_and_flashes_nothing():
    result = planned()
    (problem,) = result.problems
    assert (problem.code, problem.found) == ("firmware-version", f"NPU 1 runs firmware {FACTORY}")
    assert "upgrade.yml" in problem.fix
    assert not result.has(InstallDriver)


def test_an_upgrade_flashes_it_although_the_driver_is_current():
    result = planned(UPGRADE)
    step = result.find(InstallDriver)
    assert (codes(result), step.parts, step.catch_up) == ([], ["firmware"], [NEW_CARD])
    assert result.needs_slot
    assert result.has(Reboot)
    assert not planned(UPGRADE, second=FIRMWARE).has(InstallDriver)


def test_a_flash_that_waits_for_its_reboot_is_not_repeated():
    result = planned(UPGRADE, installed_this_boot=["firmware"])
    assert (result.has(InstallDriver), result.has(Reboot)) == (False, True)


@pytest.mark.parametrize(("caught_up", "flashes"), [(NEW_CARD, False), (f"1/ANOTHER/{FACTORY}", True)])
def test_nor_is_one_that_the_same_card_did_not_take_up(caught_up, flashes):
    result = planned(UPGRADE, history={"flashed": "25.5.0", "caught_up": [caught_up]})
    assert result.has(InstallDriver) is flashes
    assert [problem.fix for problem in result.problems] == (
        [] if flashes else ["power-cycle the server, and run again"]
    )


def test_a_firmware_that_was_not_read_is_named_and_not_flashed():
    result = planned(UPGRADE, second="NA")
    assert "the firmware of NPU 1 was not read" in result.notes
    assert not result.has(InstallDriver)


def test_the_node_flashes_once_however_often_a_killed_run_asks(tmp_path, monkeypatch):
    ran = []
    monkeypatch.setattr(records, "STATE_DIR", tmp_path)
    monkeypatch.setattr(Ascend, "installers", lambda _, __, parts, ___: dict.fromkeys(parts))
    monkeypatch.setattr(Ascend, "driver_version", lambda _: "25.5.0")
    monkeypatch.setattr(Ascend, "run_installer", lambda _, part, *__: ran.append(part))
    monkeypatch.setattr(npu_facts, "observe", dict)
    records.save_state("driver", {"flashed": "25.5.0"})

    def flash(*cards):
        drivers.install("ascend", "25.5.0", ["firmware"], [], {}, False, {}, str(tmp_path / "work"), {}, cards)

    flash(NEW_CARD)
    flash(NEW_CARD)
    flash()
    assert ran == ["firmware"]
    assert not records.load_state("driver")["ours"], "somebody else's driver stays theirs"
    drivers.confirm_firmware()
    flash(NEW_CARD)
    assert ran == ["firmware"] * 2
