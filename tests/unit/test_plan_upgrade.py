from dataclasses import replace

import pytest

from plugins.plugin_utils.config.run import Goal
from plugins.plugin_utils.core.steps import Plan, Tag
from plugins.plugin_utils.engines import configure
from plugins.plugin_utils.engines.edit import Engine
from plugins.plugin_utils.host.facts import Replaced
from plugins.plugin_utils.kube import feature_rule
from plugins.plugin_utils.kube.cluster import Reference
from plugins.plugin_utils.kube.records import Origin, device_label
from plugins.plugin_utils.steps.driver import InstallDriver
from plugins.plugin_utils.vendors.ascend.facts import HANDLER
from tests.unit.ascend_cluster_builders import installed, policy
from tests.unit.builders import CONTAINERD, FIRMWARE, TOOLS, codes, host, node, plan, steps, working

UPGRADE, UNINSTALL = (
    replace(TOOLS, goal=Goal.UPGRADE),
    replace(TOOLS, goal=Goal.UNINSTALL, tags=frozenset({Tag.REMOVAL})),
)
OLD = working("25.3.rc1", "7.8.0.2.212")
CARD = {"npuops.provision/chip": "910b"}


def alone(*changes, run=UPGRADE, **variables):
    return plan([host("a", *changes, npu_operator_delivery="none", **variables)], run=run).nodes["a"]


def way_back(result):
    return Plan(result.rollback).find(InstallDriver)


def test_firmware_goes_first_and_the_running_release_is_staged_for_a_rollback():
    result = alone(OLD, npu_driver_version="25.5.0")
    assert result.arguments()["driver"]["parts"] == ["firmware", "driver"]
    assert [item["package"].split("_")[1] for item in result.arguments()["packages"]["packages"]] == [
        "25.5.0",
        "25.3.rc1",
    ]
    assert (way_back(result).version, way_back(result).parts) == (
        "25.3.rc1",
        ["firmware", "driver"],
    )


def test_what_is_unset_stays():
    assert not {*steps(alone(OLD))} & {"driver", "runtime", "maintenance"}


@pytest.mark.parametrize(
    "facts", [working("25.1.rc9"), working("25.3.rc1", "7.1.0.3.220")], ids=["no package", "other firmware"]
)
def test_what_cannot_be_undone_needs_consent(facts):
    assert codes(alone(facts, npu_driver_version="25.5.0")) == ["irreversible"]
    agreed = alone(facts, npu_driver_version="25.5.0", npu_accept_irreversible=True)
    assert "driver" in agreed.arguments()
    assert any(note.startswith("cannot be undone") for note in agreed.notes)


def test_an_interrupted_upgrade_still_knows_its_way_back():
    history = {"previous": {"version": "25.3.rc1", "firmware": "7.8.0.2.212", "replaced_by": "25.5.0"}}
    result = alone(working(reboot_requested=True, history=history), npu_driver_version="25.5.0")
    assert "driver" not in steps(result)
    assert way_back(result).version == "25.3.rc1"
    assert not alone(working(history=history), npu_driver_version="25.5.0").rollback


def stopped_after_the_flash():
    """The upgrade from 25.3.rc1 to 25.5.0 got SIGTERM: the new firmware is on the cards, and the old driver runs."""
    previous = {"version": "25.3.rc1", "firmware": "7.8.0.2.212", "replaced_by": "25.5.0"}
    records = {
        "unfinished": {"version": "25.5.0", "remaining": ["driver"]},
        "history": {"ours": True, "flashed": "25.5.0", "previous": previous},
    }
    return working("25.3.rc1", FIRMWARE, installed_this_boot=["firmware"], **records)


def test_after_a_stop_behind_the_flash_the_old_release_goes_back_without_consent():
    result = alone(stopped_after_the_flash(), npu_driver_version="25.3.rc1")
    assert not result.problems
    step = result.find(InstallDriver)
    assert (step.version, step.parts, step.replaces) == ("25.3.rc1", ["firmware", "driver"], None)
    assert not result.rollback


@pytest.mark.parametrize(
    ("version", "parts", "recorded"),
    [("25.5.0", ["driver"], None), ("25.2.0", ["firmware", "driver"], Replaced("25.3.rc1", "7.8.0.2.212", "25.5.0"))],
)
def test_or_the_upgrade_goes_on_even_to_a_third_release_and_keeps_its_way_back(version, parts, recorded):
    result = alone(stopped_after_the_flash(), npu_driver_version=version)
    assert not result.problems
    step = result.find(InstallDriver)
    assert (step.version, step.parts, step.replaces) == (version, parts, recorded)
    assert (way_back(result).version, way_back(result).parts) == ("25.3.rc1", ["firmware", "driver"])


def test_a_runtime_upgrade_stages_the_installed_one_for_a_rollback():
    release = {"kind": "runtime", "arch": "aarch64", "version": "7.3.9", "url": "https://example.com/r.run"}
    result = alone(working(), npu_runtime_version="7.3.9", npu_releases=[release | {"sha256": "a" * 64}])
    assert result.arguments()["runtime"]["package"]["version"] == "7.3.9"
    assert Plan(result.rollback).arguments()["runtime"]["package"]["version"] == "7.3.0"


def test_a_node_that_is_already_ill_is_not_upgraded():
    assert codes(alone(working("25.3.rc1", "7.8.0.2.212", ("OK", "Alarm")), npu_driver_version="25.5.0")) == [
        "chip-health"
    ]


@pytest.mark.parametrize(
    ("other", "budget", "blocked"),
    [
        (node("x", labels=CARD, ready=False), "1", True),
        (node("x", labels=CARD, cordoned=True), "1", True),
        (node("x", labels=CARD, ready=False), "2", False),
        (node("x", labels=CARD, ready=False), "100%", False),
        (node("x", labels={**CARD, "npuops.provision/skip": "true"}, ready=False), "1", False),
        (node("x", ready=False), "1", False),
    ],
)
def test_nodes_that_are_down_count_against_the_budget(other, budget, blocked):
    seen = host("a", OLD, npu_driver_version="25.5.0", npu_max_unavailable=budget)
    result = plan([seen], installed(node("a"), other, policy=policy(driver=False)), UPGRADE)
    assert codes(result.nodes["a"]) == (["budget-used"] if blocked else [])


def test_only_a_driver_that_we_installed_is_removed():
    assert (
        "remove_driver" in alone(working(history={"ours": True}), run=UNINSTALL, npu_uninstall_confirm=True).arguments()
    )
    theirs = alone(working(), run=UNINSTALL, npu_uninstall_confirm=True)
    assert (theirs.steps, theirs.notes) == ([], ["driver 25.5.0 stays, as we did not install it"])


def test_the_handler_is_taken_out_before_the_driver():
    owned = {"owned": {"engine": {"kind": "containerd", "backup": "", "wrote": ""}}}
    result = alone(working(history={"ours": True}), owned, run=UNINSTALL, npu_uninstall_confirm=True)
    assert steps(result) == ["maintenance", "unconfigure", "remove_driver", "reboot", "remove_rest", "forget"]


def test_the_clusters_side_goes_with_the_last_node_and_only_what_is_ours():
    mine = node("a", labels=CARD, annotations=Origin("operator").annotation())
    seen = host("a", working(), npu_uninstall_confirm=True)
    assert not plan([seen], installed(mine, node("b", labels=CARD)), UNINSTALL).cluster.steps
    result = plan(
        [seen], installed(mine, runtime_class=Reference("node.k8s.io/v1", "RuntimeClass", "ascend")), UNINSTALL
    )
    assert "remove_driver" in result.nodes["a"].arguments()
    kinds = {item["kind"] for item in result.cluster.arguments()["remove_objects"]["definitions"]}
    assert kinds == {"NPUClusterPolicy", "ClusterServiceVersion", "Subscription"}


def test_a_node_leaves_the_rule_and_takes_an_empty_entry_with_it():
    device = {"class": "1200", "vendor": "19e5", "device": "d802"}
    rule = feature_rule.without_node(feature_rule.with_nodes({}, "ascend", {"a": [device], "b": [device]}), "a")
    assert feature_rule.nodes_named(rule) == {device_label(device): {"b"}}
    assert feature_rule.without_node(rule, "b")["spec"]["rules"] == []


@pytest.mark.parametrize(
    ("kind", "text", "later"),
    [("containerd", CONTAINERD, '# theirs\n[debug]\nlevel = "info"\n'), ("docker", '{"log-level": "info"}', "")],
)
def test_removing_the_handler_keeps_other_settings(kind, text, later):
    engine = Engine(kind, "1.7.20", "/etc/config", text, effective="", templates={})
    edited = configure.add_handler(engine, HANDLER).text + later
    undone = configure.remove_handler(replace(engine, text=edited), HANDLER).text
    assert "ascend" not in undone.lower()
    assert '"info"' in undone
    assert later in undone


def test_after_the_canary_the_slowest_last_install_goes_first_and_then_the_inventorys_order():
    histories = {"a": {"seconds": 1}, "b": {}, "c": {"seconds": 300}, "d": {"seconds": 900}, "e": {}}
    hosts = [
        host(name, working("25.3.rc1", "7.8.0.2.212", history=history), npu_driver_version="25.5.0")
        for name, history in histories.items()
    ]
    result = plan(hosts, run=UPGRADE)
    assert result.order == ["a", "d", "c", "b", "e"]
    assert "order: canaries a, then d, c, b, e;" in " ".join(result.cluster.notes)
