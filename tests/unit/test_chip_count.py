"""A node is known to have the most chips that it was ever verified with."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from plugins.module_utils.base import records
from plugins.module_utils.system import drivers
from plugins.plugin_utils.apply import summary
from plugins.plugin_utils.apply.store import FleetRun
from plugins.plugin_utils.config.run import Goal
from plugins.plugin_utils.core.errors import Failure
from plugins.plugin_utils.core.steps import Tag
from plugins.plugin_utils.features.report import findings
from plugins.plugin_utils.host import proof
from plugins.plugin_utils.host.node_plan import Progress
from plugins.plugin_utils.steps import verify
from plugins.plugin_utils.steps.reboot import Reboot
from tests.unit.builders import TOOLS, cluster, codes, host, node, plan, working

ALONE = {"npu_operator_delivery": "none"}
RUNS = {
    "site": TOOLS,
    "upgrade": replace(TOOLS, goal=Goal.UPGRADE),
    "verify": replace(TOOLS, tags=frozenset({Tag.VERIFY})),
    "report": replace(TOOLS, goal=Goal.INSPECT),
}
NOT_LOADED = {"kernel": {"with_driver": []}, "driver": {"loaded": False, "smi": "", "boards": []}}


def with_chips(count, *changes, **variables):
    return host("a", working(health=("OK",) * count), *changes, cards=count, **variables)


def proven_with(count):
    return {"proof": proof.of(with_chips(count)).as_json()}


@pytest.mark.parametrize("run", RUNS.values(), ids=RUNS)
def test_a_chip_that_left_the_bus_is_missed_in_a_cluster_and_without_one(run):
    in_cluster = plan([with_chips(7)], cluster(node("a", with_chips(8))), run)
    alone = plan([with_chips(7, proven_with(8), **ALONE)], run=run)
    assert codes(in_cluster.nodes["a"]) == codes(alone.nodes["a"]) == ["chip-count"]


def test_the_table_and_the_report_count_the_chip_that_left():
    seen = with_chips(7, proven_with(8), **ALONE)
    progress = Progress("a", plan([seen]).nodes["a"], vendor="ascend")
    row = summary.row(progress, seen, FleetRun(TOOLS, ["a"], forks=1), check_mode=False)
    assert (row["chips"], row["status"], row["detail"]) == ("7/8", "blocked", "chip-count")
    reported = findings.node_row(progress, seen, [])
    assert (reported.status, reported.chip_count, reported.chips[-1].health) == ("failing", 8, "Missing")


@pytest.mark.parametrize(("expected", "problems"), [(7, []), (8, ["chip-count"]), (4, ["chip-count"])])
def test_only_the_count_that_the_user_names_is_accepted(expected, problems):
    assert codes(plan([with_chips(7, proven_with(8), npu_expected_chips=expected, **ALONE)]).nodes["a"]) == problems


def test_a_node_that_could_not_verify_is_neither_installed_nor_repaired():
    new = host("a", cards=7, npu_expected_chips=8, **ALONE)
    broken = with_chips(7, proven_with(8), NOT_LOADED, **ALONE)
    assert codes(plan([new]).nodes["a"]) == codes(plan([broken]).nodes["a"]) == ["chip-count"]


def test_a_proof_is_replaced_by_a_worse_one_only_once_that_is_accepted():
    proven = node("a", with_chips(8))
    with pytest.raises(Failure, match="7 chips on the PCI bus"):
        verify._with_proof(with_chips(7), proven)
    patch = verify._with_proof(with_chips(7, npu_expected_chips=7), proven)
    assert node("a", annotations=patch["metadata"]["annotations"]).proof.chips == 7


def test_a_host_that_nothing_proves_keeps_a_record_of_its_count():
    variables = ALONE | {"npu_runtime_enabled": False}
    recorded = {"chips": {"chips": 8}}
    assert plan([host("a", cards=8, **variables)]).nodes["a"].find(verify.Verify).stores_count
    assert not plan([with_chips(8, recorded, **variables)]).nodes["a"].steps
    assert codes(plan([with_chips(7, recorded, **variables)]).nodes["a"]) == ["chip-count"]
    accepted = plan([with_chips(7, recorded, npu_expected_chips=7, **variables)]).nodes["a"]
    assert accepted.find(verify.Verify).stores_count


def test_an_accepted_count_ends_the_proof_of_the_old_one(tmp_path, monkeypatch):
    monkeypatch.setattr(records, "STATE_DIR", tmp_path)
    drivers.store_proof({"chips": 8})
    drivers.store_chip_count(7)
    assert (records.load_state("chips"), records.load_state("proof")) == ({"chips": 7}, {})


@pytest.mark.parametrize("run", [*RUNS.values(), replace(RUNS["report"], tags=frozenset())], ids=[*RUNS, "network"])
def test_a_host_whose_cards_have_all_left_is_not_one_without_a_card(run):
    in_cluster = plan([host("a", cards=0)], cluster(node("a", with_chips(8))), run).nodes["a"]
    alone = plan([host("a", proven_with(8), cards=0, **ALONE)], run=run).nodes["a"]
    assert codes(in_cluster) == codes(alone) == ["chip-count"]
    assert findings.node_row(Progress("a", alone), None, []).status == "failing"


@pytest.mark.parametrize(
    ("variables", "its_node", "status"),
    [
        ({}, node("a"), "no card"),
        ({}, node("a", with_chips(8)), "blocked"),
        ({"npu_expected_chips": 8}, node("a"), "blocked"),
        ({"npu_expected_chips": 0}, node("a", with_chips(8)), "no card"),
        ({}, node("a", with_chips(8), labels={"npuops.provision/skip": "true"}), "skipped"),
        ({}, node("a", annotations={"npuops.provision/proof": "{"}), "blocked"),
    ],
)
def test_the_status_of_a_host_with_no_card_on_its_bus(variables, its_node, status):
    result = plan([host("a", cards=0, **variables)], cluster(its_node)).nodes["a"]
    assert summary.outcome(Progress("a", result), FleetRun(TOOLS, ["a"], forks=1), check_mode=False)[0] == status


@pytest.mark.parametrize("run", RUNS.values(), ids=RUNS)
def test_a_chip_that_goes_missing_after_a_repair_asks_for_no_reboot(run):
    result = plan([host("a", working(health=("OK",), installed_this_boot=["driver"]), **ALONE)], run=run).nodes["a"]
    assert codes(result) == ["chip-count"]
    assert not result.has(Reboot)


@pytest.mark.parametrize(("health", "reboots"), [(("OK",), True), (("OK", "OK"), False)])
def test_an_install_that_starts_too_few_chips_is_still_followed_by_a_reboot(health, reboots):
    installed = host("a", working(health=health, installed_this_boot=["driver"]), **ALONE)
    progress = Progress("a", plan([host("a", **ALONE)]).nodes["a"])
    work = SimpleNamespace(current=lambda: installed, run=TOOLS, progress=progress)
    assert progress.plan.find(Reboot).is_needed(work) is reboots
