from dataclasses import replace

import pytest

from plugins.plugin_utils.host.facts import Holder
from plugins.plugin_utils.kube.budgets import DisruptionBudget
from plugins.plugin_utils.kube.pods import Pod
from plugins.plugin_utils.kube.workloads import Workload
from plugins.plugin_utils.steps import validation_pod
from plugins.plugin_utils.steps.occupants import survey
from plugins.plugin_utils.vendors import registry
from tests.unit import builders

CARD = {"resources": {"limits": {"huawei.com/Ascend910": "1"}}}
ON_A_CARD = Holder(7, "python", in_pod=True, container="busy")
PLUGIN_IMAGE = "registry.test/ascend-k8sdeviceplugin:v7.3.0"
EVERYTHING = DisruptionBudget("kube-system", "all", {})


def pod(name="p", owner="ReplicaSet", container="quiet", running=True, **spec):
    owner_name = f"{name}-5d9f" if owner == "ReplicaSet" else name
    owners = [{"kind": owner, "name": owner_name, "uid": "1", "controller": True}] if owner else []
    status = {"containerID": f"containerd://{container}", "state": {"running" if running else "waiting": {}}}
    return Pod.of(
        {
            "metadata": {"name": name, "namespace": "kube-system", "labels": {"app": name}, "ownerReferences": owners},
            "spec": {"containers": [{"name": "main"}], **spec},
            "status": {"containerStatuses": [status]},
        }
    )


def with_card(*arguments, **options):
    return pod(*arguments, containers=[{"name": "main", **CARD}], **options)


def workload(name, kind, image, **annotations):
    template = {"spec": {"containers": [{"image": image}]}}
    metadata = {"name": name, "namespace": "kube-system", "annotations": annotations}
    item = {"metadata": metadata, "spec": {"selector": {"matchLabels": {"app": name}}, "template": template}}
    return Workload.of(kind, item, registry.named("ascend").components)


def sort(*pods, consent="", budgets=(), loaded=True):
    seen = builders.host("a", builders.working(loaded=loaded), npu_evict_selector=consent)
    workloads = [
        workload("ascend-device-plugin", "DaemonSet", PLUGIN_IMAGE),
        workload("npu-operator", "Deployment", "registry.test/npu-operator:latest"),
        workload("train-nfd-model", "Deployment", "pytorch"),
        workload("npu-validator-llm", "Deployment", "pytorch"),
        workload("my-npu-exporter", "DaemonSet", "pytorch"),
    ]
    holders = [ON_A_CARD] if any("busy" in item.container_ids for item in pods) else []
    return survey(seen, list(pods), holders, list(budgets), workloads)


@pytest.mark.parametrize(
    ("occupant", "reason"),
    [
        (with_card(), "holds a card"),
        (pod(container="busy"), "holds a card"),
        (pod(initContainers=[{"name": "early", **CARD}]), "holds a card"),
        (pod(owner=""), "has no controller"),
        (pod(volumes=[{"emptyDir": {}}]), "has local data"),
        (pod(owner="Job", restartPolicy="Never"), "would have to start its work again"),
        (pod(owner="MPIJob", restartPolicy="OnFailure"), "would have to start its work again"),
    ],
)
def test_work_that_would_be_lost_goes_only_by_the_users_selector(occupant, reason):
    assert sort(occupant, consent="app=other").unsafe_to_evict["kube-system/p"].startswith(reason)
    assert sort(occupant, consent="app=p").to_evict == [occupant]


@pytest.mark.parametrize(
    "holder",
    [
        with_card("npu-operator"),
        pod("npu-operator", container="busy"),
        with_card("ascend-device-plugin", "DaemonSet"),
        pod("my-npu-exporter", "DaemonSet", container="busy"),
        pod("ascend-device-plugin", "StatefulSet", container="busy"),
        with_card("train-nfd-model"),
    ],
)
def test_no_name_kind_or_label_exempts_a_pod_that_holds_a_card(holder):
    assert list(sort(holder).unsafe_to_evict.values()) == ["holds a card"]


@pytest.mark.parametrize("name", ["train-nfd-model", "npu-validator-llm"])
def test_a_users_workload_with_a_name_like_ours_is_drained_like_any_other(name):
    assert sort(pod(name)).to_evict == [pod(name)]
    assert sort(pod(name, volumes=[{"emptyDir": {}}])).unsafe_to_evict == {f"kube-system/{name}": "has local data"}


def test_no_consent_covers_a_static_pod_on_a_card():
    assert "static pod" in sort(with_card(owner="Node"), consent="app=p").unsafe_to_evict["kube-system/p"]


def test_a_copy_of_our_validation_pod_is_the_users():
    copy = replace(with_card("my-check", owner=""), labels=validation_pod.LABELS)
    ours = replace(copy, name=f"{validation_pod.NAME}1")
    assert (list(sort(copy, ours).unsafe_to_evict), sort(copy, ours).to_evict) == ([str(copy)], [ours])


def test_daemons_static_pods_and_the_provisioning_itself_leave_a_node_idle():
    plugin = pod("ascend-device-plugin", "DaemonSet", container="busy")
    found = sort(pod(owner="DaemonSet"), pod(owner="Node"), pod("npu-operator"), plugin)
    assert (found.idle, found.on_the_cards, found.other_holders) == (True, [plugin], [])
    assert not sort(pod()).idle


@pytest.mark.parametrize("owner", ["DaemonSet", "Node"])
def test_a_pod_that_stays_under_a_disruption_budget_puts_its_node_in_the_budget(owner):
    assert sort(pod(owner=owner), budgets=[EVERYTHING]).guarded == [pod(owner=owner)]


def test_with_no_driver_a_dead_pod_holds_nothing():
    dead = with_card(running=False)
    assert (sort(dead, loaded=False).dead, sort(dead, loaded=False).idle) == ([dead], True)
    assert list(sort(dead).unsafe_to_evict.values()) == ["holds a card"]


def test_a_process_in_a_pod_that_the_api_server_does_not_list_is_waited_for():
    seen = builders.host("a", builders.working())
    assert survey(seen, [pod()], [ON_A_CARD], [], []).other_holders == [ON_A_CARD]


@pytest.mark.parametrize(
    ("limits", "must_stay"),
    [
        ({"min_available": 2}, 2),
        ({"min_available": "50%"}, 3),
        ({"max_unavailable": 1}, 4),
        ({"max_unavailable": "30%"}, 3),
    ],
)
def test_how_many_of_five_pods_a_budget_keeps(limits, must_stay):
    assert replace(EVERYTHING, **limits).must_stay(5) == must_stay
