"""The vendor's pods that a node needs, against its taints and labels; and somebody else's device plugin."""

from dataclasses import replace

import pytest

from plugins.plugin_utils.config.run import Goal
from plugins.plugin_utils.core.steps import Tag
from plugins.plugin_utils.host import health
from plugins.plugin_utils.kube import scheduling
from plugins.plugin_utils.kube.cluster import Rehearsed
from plugins.plugin_utils.kube.pods import Owner, Pod
from plugins.plugin_utils.kube.records import Claim, Marks, Standing, State
from plugins.plugin_utils.releases.images import full_name
from plugins.plugin_utils.steps.verify import Verify
from plugins.plugin_utils.vendors.ascend.cluster.helm_releases import HelmRelease
from plugins.plugin_utils.vendors.ascend.tables import table
from tests.unit.ascend_cluster_builders import HELM, installed, policy
from tests.unit.builders import DEVICE_LABEL, TOOLS, cluster, codes, host, node, plan, steps, working, workload

UPGRADE = replace(TOOLS, goal=Goal.UPGRADE)
OLD = working("25.3.rc1", "7.8.0.2.212")
MANAGED = {"npu_operator_delivery": "managed", "npu_driver_version": "25.5.0"}
CONSOLE = [workload(row["name"], row["namespace"]) for row in table("charts")["managed"]]
GATE = {"workerselector": "dls-worker-node", "accelerator": "huawei-Ascend910"}
TAINT = {"key": "dedicated", "value": "npu", "effect": "NoSchedule"}
TOLERATION = {"key": "dedicated", "operator": "Exists", "effect": "NoSchedule"}
PLUGIN, EXPORTER = "ascend-device-plugin", "npu-exporter"
SLICES = {"huawei.com/Ascend910": "16"}


def daemon(name, image="vendor.test/tool:1", policy="IfNotPresent", **spec):
    containers = [{"name": "main", "image": image, "imagePullPolicy": policy}]
    return workload(name, template={"spec": {"containers": containers, "nodeSelector": GATE} | spec})


def pod_of(item):
    images = (item.template["spec"]["containers"][0]["image"],)
    return Pod(item.namespace, f"{item.name}-x", owner=Owner("DaemonSet", item.name), images=images)


def upgraded(daemons, running=None, variables=(), **fields):
    seen = host("a", OLD, **MANAGED | dict(variables))
    pods = {"node-a": list(map(pod_of, daemons if running is None else running))}
    state = cluster(node("a", seen, labels=GATE, **fields), workloads=CONSOLE, pods=pods, rehearsed=Rehearsed(daemons))
    return plan([seen], state, UPGRADE).nodes["a"]


def found(result, code):
    return [problem.found for problem in result.problems if problem.code == code]


@pytest.mark.parametrize(
    ("taint", "tolerations", "blocked"),
    [
        (TAINT, [], True),
        (TAINT | {"effect": "NoExecute"}, [TOLERATION], True),
        (TAINT, [{"key": "dedicated", "value": "gpu"}], True),
        (TAINT, [TOLERATION], False),
        (TAINT, [{"key": "dedicated", "value": "npu"}], False),
        (TAINT, [{"operator": "Exists"}], False),
        (TAINT | {"effect": "PreferNoSchedule"}, [], False),
        ({"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"}, [], False),
    ],
)
def test_a_plugin_that_could_not_come_back_blocks_the_upgrade(taint, tolerations, blocked):
    result = upgraded([daemon(PLUGIN, tolerations=tolerations)], taints=[taint])
    expected = f"DaemonSet kube-system/{PLUGIN} does not tolerate the taint dedicated=npu:{taint['effect']}"
    assert found(result, "taint") == ([expected] if blocked else [])


def test_an_exporter_counts_only_if_the_node_has_it_now():
    plugin, exporter = daemon(PLUGIN, tolerations=[TOLERATION]), daemon(EXPORTER)
    assert EXPORTER in found(upgraded([plugin, exporter], taints=[TAINT]), "taint")[0]
    assert codes(upgraded([plugin, exporter], running=[plugin], taints=[TAINT])) == []


def test_our_own_pod_is_held_against_the_taints():
    variables = {"npu_validation_tolerations": [{"key": "other", "operator": "Exists"}]}
    result = upgraded([daemon(PLUGIN, tolerations=[TOLERATION])], variables=variables, taints=[TAINT])
    assert found(result, "taint") == ["the validation pod does not tolerate the taint dedicated=npu:NoSchedule"]


def test_a_plugin_for_another_chip_is_left_out_but_one_must_select_the_node():
    other = daemon(f"{PLUGIN}-310p", nodeSelector={"accelerator": "huawei-Ascend310P"})
    own = daemon(PLUGIN, tolerations=[TOLERATION])
    assert codes(upgraded([own, other], running=[own], taints=[TAINT])) == []
    assert codes(upgraded([other], running=[])) == ["not-selected"]


def test_work_that_has_begun_is_finished_in_spite_of_a_taint():
    claim = Claim("910b", State.WORKING, withdrawn=Marks(GATE))
    result = upgraded([daemon(PLUGIN)], running=[], taints=[TAINT], claim=claim)
    assert codes(result) == []
    assert any("may not verify" in note and "dedicated" in note for note in result.notes)


@pytest.mark.parametrize(
    ("labels", "selected"), [({}, True), ({"later/label": "yes"}, True), ({"later/label": "no"}, False)]
)
def test_a_label_that_is_still_to_come_counts_as_matching(labels, selected):
    term = {"matchExpressions": [{"key": "later/label", "operator": "In", "values": ["yes"]}]}
    affinity = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}}
    for spec in ({"nodeSelector": {"later/label": "yes"}}, {"affinity": affinity}):
        assert scheduling.selects(spec, "a", labels, ("later/",)) is selected
        assert scheduling.selects(spec, "a", {}) is False


@pytest.mark.parametrize(
    ("policy", "running", "on_node", "confirmed"),
    [
        ("IfNotPresent", True, (), True),
        ("IfNotPresent", False, ("vendor.test/tool:1",), True),
        ("IfNotPresent", False, (), False),
        ("Always", True, ("vendor.test/tool:1",), False),
    ],
)
def test_the_plan_names_the_images_that_it_could_not_confirm(policy, running, on_node, confirmed):
    result = upgraded([daemon(PLUGIN, policy=policy)], None if running else [], images=on_node)
    (note,) = (note for note in result.notes if "not confirmed" in note)
    assert "ascendai/pytorch" in note
    assert ("vendor.test/tool:1" not in note) is confirmed


def test_an_images_spellings_are_one_name():
    assert {full_name(name) for name in ("busybox", "docker.io/library/busybox:latest")} == {"busybox:latest"}
    assert full_name("registry.test:5000/tool") == "registry.test:5000/tool:latest"


def chart_values(state):
    step = plan([host("a", npu_driver_owner="operator", **HELM)], state).cluster.arguments().get("charts")
    return step["releases"][0]["values"] if step else None


def test_a_new_chart_gets_the_sites_taints_and_keeps_them():
    values = chart_values(cluster(node("a", taints=[TAINT]), platform=None))
    assert TOLERATION in values["daemonSets"]["tolerations"]
    releases = {"npu-operator": HelmRelease("npu-operator", "npu-operator", "deployed", "1.0", values, True)}
    for taints in ([], [TAINT, TAINT | {"key": "later"}]):
        assert chart_values(cluster(node("a", taints=taints), policy=policy(), releases=releases)) is None
    assert "daemonSets" not in chart_values(cluster(node("a"), platform=None))


def test_a_plugin_that_offers_too_little_already_blocks_the_upgrade():
    assert codes(upgraded([daemon(PLUGIN)], allocatable={"huawei.com/Ascend910": "1"})) == ["allocatable"]


def test_somebody_elses_slices_are_what_the_node_must_offer_again():
    variables = {"npu_device_plugin_enabled": False}
    result = upgraded([daemon(PLUGIN)], variables=variables, allocatable=SLICES)
    assert (codes(result), result.find(Verify).sliced) == ([], True)
    assert result.before == Standing({"huawei.com/Ascend910": 16})
    claim = Claim("910b", State.WORKING, before=result.before)
    resumed = upgraded([daemon(PLUGIN)], variables=variables, allocatable={}, claim=claim)
    assert (resumed.before, resumed.find(Verify).sliced) == (result.before, True)


@pytest.mark.parametrize(
    ("ours", "offered", "healthy"), [(False, "16", True), (False, "1", False), (True, "16", False)]
)
def test_slices_are_healthy_only_from_somebody_elses_plugin(ours, offered, healthy):
    seen = host("a", working(), npu_device_plugin_enabled=ours)
    problems = health.node_problems(seen, node("a", seen, allocatable={"huawei.com/Ascend910": offered}))
    assert (problems == []) is healthy


def adopted(state, *changes, run=TOOLS):
    return plan([host("a", working(), *changes, npu_runtime_owner="operator")], state, run).nodes["a"]


def test_an_operators_runtime_pod_comes_in_a_slot():
    state = installed(node("a"), policy=policy(driver=False, ociRuntime=True))
    assert {"maintenance", "operator_runtime"} <= {*steps(adopted(state))}
    assert not adopted(state, run=replace(TOOLS, tags=frozenset({Tag.LABELS}))).gate


def test_it_is_not_switched_on_for_a_node_that_it_would_reach_with_no_drain():
    admitted = node("a", labels={DEVICE_LABEL: "true"})
    assert "operator-runtime" in codes(adopted(installed(admitted, policy=policy(driver=False)), {"paths": []}))
    assert "maintenance" not in steps(adopted(installed(admitted, policy=policy(driver=False, ociRuntime=True))))
