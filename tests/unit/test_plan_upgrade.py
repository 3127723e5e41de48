from dataclasses import replace

import pytest

from plugins.plugin_utils import engine_config
from plugins.plugin_utils.cluster.state import HelmRelease, record_annotation
from plugins.plugin_utils.model import OURS
from plugins.plugin_utils.observation import RUNTIME_BINARY
from plugins.plugin_utils.plan import labels
from tests.unit.builders import (
    CONTAINERD,
    DEVICE_LABEL,
    TOOLS,
    cluster,
    codes,
    host,
    installed,
    manifest,
    node,
    plan,
    policy,
    working,
)

UPGRADE, UNINSTALL = replace(TOOLS, entry="npu_upgrade"), replace(TOOLS, entry="npu_uninstall")
OLD = working("25.3.rc1", "7.8.0.2.212")
CARD = {"npuops.provision/chip": "910b"}


def alone(*changes, run=UPGRADE, **variables):
    return plan([host("a", *changes, npu_operator_delivery="none", **variables)], run=run).nodes["a"]


def test_firmware_goes_first_and_the_running_release_is_staged_for_a_rollback():
    result = alone(OLD, npu_driver_version="25.5.0")
    assert result.arguments()["driver"]["parts"] == ["firmware", "driver"]
    assert [item["package"].split("_")[1] for item in result.arguments()["packages"]["packages"]] == [
        "25.5.0",
        "25.3.rc1",
    ]
    assert (result.undo["driver"].arguments["version"], result.undo["driver"].arguments["parts"]) == (
        "25.3.rc1",
        ["driver", "firmware"],
    )


def test_what_is_unset_stays():
    assert not alone(OLD).steps.keys() & {"driver", "runtime", "maintenance"}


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
    assert "driver" not in result.steps
    assert result.undo["driver"].arguments["version"] == "25.3.rc1"
    assert not alone(working(history=history), npu_driver_version="25.5.0").undo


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
    assert codes(result.nodes["a"]) == ["budget-used"] * blocked


def by_operator(version, *others, pods=(), **variables):
    state = installed(
        node("a", labels={DEVICE_LABEL: "true"}), *others, version=version, policy=policy(version="25.3.rc1")
    )
    if version == "1.2.4":
        state.apis["NPUOperatorCtl"] = "npu-operator.alauda.io/v1"
        state.control = {"metadata": {"name": "form", "namespace": "npu-operator", "labels": OURS}, "spec": {}}
    state.pods = {"node-a": list(pods)}
    return plan(
        [host("a", OLD, npu_driver_version="25.5.0", npu_accept_irreversible=True, **variables)], state, UPGRADE
    ).cluster


def test_an_operator_that_cannot_wait_for_a_drain_is_refused():
    assert "npu_driver_owner=host" in by_operator("1.2.0").problems[0].fix
    assert not by_operator("1.2.0", npu_driver_owner="host").problems


def test_an_operator_that_can_is_set_to_wait_for_our_approval():
    driver = by_operator("1.2.4").arguments()["form"]["definitions"][0]["spec"]["driver"]
    assert (driver["version"], driver["upgradePolicy"]) == ("25.5.0", {"autoUpgrade": False})


def test_but_only_for_a_whole_idle_fleet():
    limits = {"resources": {"limits": {"huawei.com/Ascend910": "1"}}}
    job = {"metadata": {"name": "job", "namespace": "default"}, "spec": {"containers": [limits]}}
    assert "default/job holds a card" in by_operator("1.2.4", pods=[job]).problems[0].found
    assert "node-x is left out" in by_operator("1.2.4", node("x", labels={DEVICE_LABEL: "true"})).problems[0].found


@pytest.mark.parametrize("version", ["1.1.9", "1.2.4"])
def test_olm_goes_neither_back_nor_across_generations(version):
    state = installed(node("a"), policy=policy(driver=False), manifest=manifest("1.1.9", "1.2.0", "1.2.4"))
    result = plan([host("a", OLD, npu_operator_version=version, npu_accept_irreversible=True)], state, UPGRADE)
    assert codes(result.cluster) == ["operator-upgrade"]


@pytest.mark.parametrize(
    ("old_driver", "new_driver", "outcome"),
    [("25.5.0", "26.0.rc1", "before"), ("25.3.rc1", "26.0.rc1", "after"), ("25.3.rc1", "26.1.1", "refused")],
)
def test_mindcluster_changes_in_an_order_that_the_matrix_allows(old_driver, new_driver, outcome):
    path = "/srv/Ascend-helm-deploy-tool_26.1.0_linux.zip"
    releases = {
        name: HelmRelease(name, "default", "deployed", "26.0.0", {}, True)
        for name in ("mindcluster", "mindcluster-crds")
    }
    variables = {
        "npu_operator_delivery": "mindcluster",
        "npu_mindcluster_package": path,
        "npu_mindcluster_sha256": "a" * 64,
        "npu_releases": [
            {
                "chip": "910b",
                "arch": "aarch64",
                "version": "26.1.1",
                "url": "https://example.com/a.zip",
                "sha256": "b" * 64,
            }
        ],
    }
    seen = host("a", working(old_driver), npu_driver_version=new_driver, npu_accept_irreversible=True, **variables)
    result = plan([seen], cluster(node("a"), releases=releases), replace(UPGRADE, files={path: "a" * 64}))
    assert {
        "before": "charts" in result.cluster.arguments(),
        "after": "charts" in result.afterwards.steps,
        "refused": codes(result.cluster) == ["upgrade-order"],
    } == {name: name == outcome for name in ("before", "after", "refused")}


def test_only_a_driver_that_we_installed_is_removed():
    assert (
        "remove_driver" in alone(working(history={"ours": True}), run=UNINSTALL, npu_uninstall_confirm=True).arguments()
    )
    theirs = alone(working(), run=UNINSTALL, npu_uninstall_confirm=True)
    assert (theirs.steps, theirs.notes) == ({}, ["driver 25.5.0 stays, as we did not install it"])


def test_the_clusters_side_goes_with_the_last_node_and_only_what_is_ours():
    mine = node("a", labels=CARD, annotations=record_annotation("origin", {"driver": "operator"}))
    seen = host("a", working(), npu_uninstall_confirm=True)
    assert not plan([seen], installed(mine, node("b", labels=CARD)), UNINSTALL).afterwards.steps
    result = plan([seen], installed(mine, runtime_class={"metadata": {"name": "ascend"}}), UNINSTALL)
    assert "remove_driver" in result.nodes["a"].arguments()
    kinds = {item["kind"] for item in result.afterwards.arguments()["remove_objects"]["definitions"]}
    assert kinds == {"NPUClusterPolicy", "ClusterServiceVersion", "Subscription"}


def test_a_node_leaves_the_rule_and_takes_an_empty_entry_with_it():
    device = {"class": "1200", "vendor": "19e5", "device": "d802"}
    rule = labels.rule_without(labels.feature_rule({}, {"a": [device], "b": [device]}), "a")
    assert labels.named_in_rule(rule, device) == ["b"]
    assert labels.rule_without(rule, "b")["spec"]["rules"] == []


@pytest.mark.parametrize(
    ("kind", "text", "later"),
    [("containerd", CONTAINERD, '# theirs\n[debug]\nlevel = "info"\n'), ("docker", '{"log-level": "info"}', "")],
)
def test_removing_the_handler_keeps_other_settings(kind, text, later):
    engine = {"kind": kind, "version": "1.7.20", "path": "/etc/config", "text": text}
    edited = engine_config.add_ascend_runtime(engine, RUNTIME_BINARY).text + later
    undone = engine_config.remove_ascend_runtime(engine | {"text": edited}).text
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
    assert "order: canaries a, then d, c, b, e;" in result.cluster.notes[-1]
