"""What the simulated cluster does over minutes and over several nodes, which the contract tests cannot show."""

import copy
import math

import pytest

from tests.simulator.clock import Clock
from tests.simulator.cluster import Cluster
from tests.simulator.kubelet import Behaviour
from tests.simulator.manifests import budget, path_of, pod, pod_spec, workload
from tests.simulator.objects import is_ready, is_terminating

CARD = "huawei.com/Ascend910"


@pytest.fixture
def cluster():
    with Clock() as clock:
        yield two_workers(clock)


def two_workers(clock):
    cluster = Cluster(clock)
    cluster.add_node("master", control_plane=True)
    for name in "ab":
        cluster.add_node(name, {"cards": "yes"}, {CARD: 8})
    return cluster


def wait(cluster, seconds):
    cluster.clock.run(cluster.clock.now() + seconds)


def pods(cluster, app):
    return cluster.store.find("Pod", "label", "app", app)


def ready_on(cluster, app):
    return sorted(item["spec"]["nodeName"] for item in pods(cluster, app) if is_ready(item))


def evict(cluster, item):
    body = {"metadata": {"name": item["metadata"]["name"]}}
    return cluster.api.request("POST", f"{path_of(item)}/eviction", body=body)[0]


def test_a_replacement_waits_for_cards_on_a_node_that_is_not_cordoned(cluster):
    cluster.create(workload("Deployment", "train", pod=pod_spec({CARD: 8}), replicas=2))
    wait(cluster, 10)
    cluster.cordon("a")
    assert evict(cluster, *cluster.store.find("Pod", "node", "a")) == 201
    wait(cluster, 100)
    assert ready_on(cluster, "train") == ["b"]
    cluster.uncordon("a")
    wait(cluster, 10)
    assert ready_on(cluster, "train") == ["a", "b"]


def test_a_daemon_set_follows_labels_and_taints_but_not_the_cordon(cluster):
    cluster.cordon("a")
    cluster.api.request("PATCH", "/api/v1/nodes/b", body={"spec": {"taints": [{"key": "x", "effect": "NoSchedule"}]}})
    path = path_of(cluster.create(workload("DaemonSet", "plugin", pod=pod_spec(nodeSelector={"cards": "yes"}))))
    wait(cluster, 10)
    assert ready_on(cluster, "plugin") == ["a"]
    cluster.api.request("PATCH", "/api/v1/nodes/b", body={"spec": {"taints": None}})
    cluster.api.request("PATCH", "/api/v1/nodes/a", body={"metadata": {"labels": {"cards": None}}})
    wait(cluster, 10)
    assert ready_on(cluster, "plugin") == ["b"]
    status = cluster.api.request("GET", path)[1]["status"]
    assert (status["desiredNumberScheduled"], status["numberReady"]) == (1, 1)
    cluster.api.request("DELETE", path)
    wait(cluster, 10)
    assert pods(cluster, "plugin") == []


def test_a_dead_node_is_noticed_late_and_its_pods_move_after_five_minutes(cluster):
    cluster.create(workload("Deployment", "web", replicas=2))
    wait(cluster, 10)
    cluster.kubelets["a"].power_off()
    wait(cluster, 39)
    assert ready_on(cluster, "web") == ["a", "b"]
    wait(cluster, 12)
    assert not is_ready(cluster.store.tables["Node"]["a"])
    assert ready_on(cluster, "web") == ["b"]
    wait(cluster, 305)
    assert ready_on(cluster, "web") == ["b", "b"]
    assert [is_terminating(item) for item in cluster.store.find("Pod", "node", "a")] == [True]
    cluster.kubelets["a"].power_on()
    wait(cluster, 5)
    assert cluster.store.find("Pod", "node", "a") == []
    assert "taints" not in cluster.store.tables["Node"]["a"]["spec"]


def test_a_reboot_restarts_pods_or_fails_them(cluster):
    cluster.create(pod("service", nodeName="a"))
    cluster.create(pod("once", nodeName="a", restartPolicy="Never"))
    cluster.create(pod("card", nodeName="a", limits={CARD: 1}))
    wait(cluster, 10)
    before = cluster.store.tables["Node"]["a"]["status"]["nodeInfo"]["bootID"]
    cluster.kubelets["a"].reboot(120)
    wait(cluster, 130)
    service, once, card = (pods(cluster, name)[0]["status"] for name in ("service", "once", "card"))
    assert cluster.store.tables["Node"]["a"]["status"]["nodeInfo"]["bootID"] != before
    assert (ready_on(cluster, "service"), service["containerStatuses"][0]["restartCount"]) == (["a"], 1)
    assert (once["phase"], card["phase"], card["reason"]) == ("Failed", "Failed", "UnexpectedAdmissionError")


def test_a_static_pod_outlives_its_mirror(cluster):
    cluster.kubelets["a"].add_static_pod(pod("static", limits={CARD: 1}))
    wait(cluster, 10)
    (before,) = pods(cluster, "static")
    assert evict(cluster, before) == 201
    wait(cluster, 10)
    (after,) = pods(cluster, "static")
    assert after["metadata"]["uid"] != before["metadata"]["uid"]
    assert after["status"]["containerStatuses"] == before["status"]["containerStatuses"]


def test_a_stateful_pod_returns_only_after_its_whole_grace_period(cluster):
    cluster.behaviour_of = lambda pod: Behaviour(stop_seconds=math.inf)
    cluster.create(workload("StatefulSet", "db", pod=pod_spec(terminationGracePeriodSeconds=600)))
    wait(cluster, 10)
    evict(cluster, *pods(cluster, "db"))
    wait(cluster, 599)
    assert [is_terminating(item) for item in pods(cluster, "db")] == [True]
    wait(cluster, 10)
    assert [(item["metadata"]["name"], is_terminating(item)) for item in pods(cluster, "db")] == [("db-0", False)]


@pytest.mark.parametrize(("limit", "outcome"), [(0, "Failed"), (1, "Complete")])
def test_an_eviction_counts_against_a_jobs_backoff_limit(cluster, limit, outcome):
    cluster.behaviour_of = lambda pod: Behaviour(exit_after=60)
    cluster.create(workload("Job", "train", backoffLimit=limit))
    wait(cluster, 10)
    evict(cluster, *pods(cluster, "train"))
    cluster.clock.run()
    assert cluster.store.tables["Job"]["default/train"]["status"]["conditions"][0]["type"] == outcome


def test_a_watch_in_a_task_waits_for_changes_and_expires(cluster):
    query = {"resourceVersion": str(cluster.store.version), "fieldSelector": "metadata.name=b", "timeoutSeconds": 60}
    task = cluster.clock.spawn(lambda: [int(cluster.clock.now()) for _ in cluster.api.watch("/api/v1/nodes", query)])
    for seconds, name in ((5, "a"), (20, "b")):
        cluster.clock.after(seconds, cluster.cordon, name)
    cluster.clock.run()
    assert (task.result, cluster.clock.now()) == ([20, 20], 60)
    cluster.api.compact()
    assert [event["object"]["code"] for event in cluster.api.watch("/api/v1/nodes", query)] == [410]


def test_a_history_repeats_and_no_object_changes_in_place():
    def history():
        seen, copies = [], []
        with Clock() as clock:
            cluster = two_workers(clock)
            cluster.api.listen(lambda *change: (seen.append(change), copies.append(copy.deepcopy(change))))
            for kind in ("Deployment", "StatefulSet", "DaemonSet", "Job"):
                cluster.create(workload(kind, kind.lower(), "apps"))
                cluster.create(budget(kind.lower(), "apps", minAvailable=0))
            clock.after(10, cluster.cordon, "a")
            clock.after(11, lambda: [evict(cluster, item) for item in cluster.store.find("Pod", "node", "a")])
            clock.after(20, cluster.kubelets["b"].reboot, 400)
            clock.after(500, cluster.api.request, "DELETE", "/api/v1/namespaces/apps")
            clock.run()
            assert (cluster.store.tables["Pod"], list(cluster.store.tables["Namespace"])) == (
                {},
                ["default", "kube-system"],
            )
        assert seen == copies
        return seen

    assert history() == history()
