"""Each class is one playbook run, in which each node has a scene of its own."""

import json
import time

import pytest

from tests import evidence, workloads
from tests.fleet import NEW, NO_BUDGET, OLD, Counts, Fleet, assert_runs, request_reboot
from tests.watcher import Watcher
from tests.workloads import HOLD_CARD, SCRATCH

STATIC_PODS = "/etc/kubernetes/manifests"


@pytest.fixture(scope="module")
def provisioned(lab, play):
    fleet = Fleet(lab, play)
    fleet.nodes[0].sh(
        f"mkdir -p {STATIC_PODS}; echo 'staticPodPath: {STATIC_PODS}' >> /etc/kubernetes/kubelet.yaml; "
        "systemctl restart kubelet"
    )
    fleet.provision(npu_driver_version=OLD)
    return fleet


@pytest.fixture(scope="class")
def fleet(provisioned):
    yield provisioned
    provisioned.restore()


def remember_pods(lab, *apps):
    """The uids of each workload's Ready pods."""
    uids = {app: workloads.ready_uids(lab, app) for app in apps}
    assert all(uids.values())
    return uids


def assert_waited_for(app, code, fleet, node, result, uids):
    assert (result.statuses[node.name], fleet.done_to(node)) == ("pending", Counts())
    assert app in result.problem(code, node.name)
    assert workloads.ready_uids(fleet.lab, app) == uids[app]
    fleet.assert_in_service(node)


class TestPodsNamedLikeComponents:
    @pytest.fixture(scope="class")
    @staticmethod
    def outcome(lab, fleet):
        first, second, third = fleet.nodes
        for name in ("train-nfd-model", "npu-validator-llm"):
            evidence.deploy(lab, name, evidence.pod_spec(first, 2, volumes=SCRATCH), min_available=1)
        evidence.deploy(lab, "prepare-nfd-data", evidence.pod_spec(second, volumes=SCRATCH))
        workloads.daemon_set(lab, "my-npu-exporter", evidence.pod_spec(third, 1))
        uids = remember_pods(lab, "train-nfd-model", "npu-validator-llm", "prepare-nfd-data", "my-npu-exporter")
        request_reboot(*fleet.nodes)
        return fleet.run("site.yml", fleet.nodes, npu_drain_timeout=2, **NO_BUDGET), uids

    @pytest.mark.parametrize("app", ["train-nfd-model", "npu-validator-llm"])
    def test_a_deployment_with_cards_makes_the_node_wait(self, fleet, outcome, app):
        assert_waited_for(app, "pods-in-the-way", fleet, fleet.nodes[0], *outcome)

    def test_a_deployment_with_local_data_makes_the_node_wait(self, fleet, outcome):
        assert_waited_for("prepare-nfd-data", "pods-in-the-way", fleet, fleet.nodes[1], *outcome)

    def test_a_daemon_set_with_a_card_makes_the_node_wait(self, fleet, outcome):
        assert_waited_for("my-npu-exporter", "pods-in-the-way", fleet, fleet.nodes[2], *outcome)


class TestStaticPod:
    @pytest.fixture
    def static_pod(self, lab, fleet):
        node = fleet.nodes[0]
        metadata = {"name": "inference", "labels": {"app": "inference"}}
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": evidence.pod_spec(node, 1, HOLD_CARD)}
        node.sh(f"echo '{json.dumps(pod)}' > {STATIC_PODS}/inference.json")
        evidence.eventually(lambda: workloads.ready_uids(lab, "inference"))
        yield
        node.sh(f"rm {STATIC_PODS}/inference.json")
        evidence.eventually(lambda: not workloads.pods(lab, "inference"))

    def test_one_that_holds_a_card_makes_an_upgrade_wait(self, lab, fleet, static_pod):
        node, uids = fleet.nodes[0], remember_pods(lab, "inference")
        result = fleet.run("upgrade.yml", [node], npu_driver_version=NEW, npu_drain_timeout=2)
        assert_waited_for("inference", "pods-in-the-way", fleet, node, result, uids)
        assert_runs(node, OLD)


class TestPodsWithoutCards:
    @pytest.fixture(scope="class")
    @staticmethod
    def outcome(lab, fleet):
        first, second, third = fleet.nodes
        other = lab.node("cpu")
        storage = evidence.pod_spec(affinity=workloads.on_one_of(first, other))
        storage["containers"][0]["readinessProbe"] = {
            "exec": {"command": ["/bin/sh", "-c", "test ! -e /broken"]},
            "periodSeconds": 1,
            "timeoutSeconds": 10,
            "failureThreshold": 1,
        }
        workloads.daemon_set(lab, "storage", storage, replicas=2)
        (replica,) = (pod for pod in workloads.pods(lab, "storage") if pod["spec"]["nodeName"] == other.kube_name)
        lab.kubectl("exec", replica["metadata"]["name"], "--", "touch", "/broken")
        workloads.budget_without_room(lab, "storage")
        cordon = {"key": "node.kubernetes.io/unschedulable", "operator": "Exists"}
        evidence.deploy(lab, "returning", evidence.pod_spec(second, tolerations=[cordon]))
        workloads.job_without_retries(lab, "launcher", third)
        uids = remember_pods(lab, "storage", "launcher")
        request_reboot(*fleet.nodes)
        return fleet.run("site.yml", fleet.nodes, npu_drain_timeout=6, **NO_BUDGET), uids

    def test_a_daemon_set_whose_budget_has_no_room_makes_the_node_wait(self, fleet, outcome):
        assert_waited_for("storage", "disruption-budget", fleet, fleet.nodes[0], *outcome)

    def test_a_replica_that_tolerates_the_cordon_is_evicted_once(self, lab, fleet, outcome):
        node, (result, _) = fleet.nodes[1], outcome
        assert len(workloads.evictions(lab, "returning")) == 1
        assert (result.statuses[node.name], fleet.done_to(node)) == ("pending", Counts())
        assert "returning" in result.problem("tolerates-cordon", node.name)
        fleet.assert_in_service(node)

    def test_a_job_that_cannot_restart_is_not_evicted(self, fleet, outcome):
        assert_waited_for("launcher", "pods-in-the-way", fleet, fleet.nodes[2], *outcome)


class TestDrainsThatFinish:
    @pytest.fixture(scope="class")
    @staticmethod
    def outcome(lab, fleet):
        first, second, third = fleet.nodes
        workloads.operators_pod(lab, "volume", first)
        workloads.budget_without_room(lab, "volume")
        workloads.job_without_retries(lab, "allowed-job", second)
        dead_pod = lose_the_driver_under_a_pod(lab, third, "serving")
        request_reboot(first, second)
        run = fleet.start(
            "site.yml", fleet.nodes, npu_evict_selector="app=allowed-job", npu_drain_timeout=30, **NO_BUDGET
        )
        held_by_budget = False
        if run.wait_until(lambda: evidence.is_cordoned(lab, first)):
            time.sleep(2)
            held_by_budget = bool(workloads.ready_uids(lab, "volume"))
            lab.kubectl("delete", "poddisruptionbudget", "volume-budget")
        return run.finish(), held_by_budget, dead_pod

    def test_a_budget_that_is_lifted_after_the_cordon_is_waited_for(self, lab, fleet, outcome):
        node, (result, held_by_budget, _) = fleet.nodes[0], outcome
        assert (result.statuses[node.name], fleet.done_to(node)) == ("ready", Counts(reboots=1))
        assert any("volume-budget" in note for note in result.summary["nodes"][node.name]["notes"])
        assert held_by_budget
        assert len(workloads.evictions(lab, "volume")) == 1
        fleet.assert_in_service(node)

    def test_a_job_that_cannot_restart_is_evicted_with_consent(self, lab, fleet, outcome):
        node, (result, *_) = fleet.nodes[1], outcome
        assert (result.statuses[node.name], fleet.done_to(node)) == ("ready", Counts(reboots=1))
        assert len(workloads.evictions(lab, "allowed-job")) == 1
        fleet.assert_in_service(node)

    def test_dead_pods_do_not_block_the_repair_of_a_driver(self, lab, fleet, outcome):
        node, (result, _, dead_pod) = fleet.nodes[2], outcome
        assert result.statuses[node.name] == "ready"
        assert dead_pod not in workloads.pod_names(lab, "serving")
        assert fleet.done_to(node).flashes == 0
        assert_runs(node, OLD)
        fleet.assert_in_service(node)


def lose_the_driver_under_a_pod(lab, node, app):
    """Return the name of a pod that still requests cards, and whose container can no longer start."""
    evidence.deploy(lab, app, evidence.pod_spec(node, 2))
    (name,) = workloads.pod_names(lab, app)
    node.sh("/opt/lab/host/bin/after-kernel-update")
    # The boot into another kernel would have ended both. The plugin still has the old device open.
    plugin = ("--selector=name=ascend-device-plugin-ds", f"--field-selector=spec.nodeName={node.kube_name}")
    lab.kubectl("delete", "pods", "-n", "kube-system", *plugin, "--now")
    lab.kubectl("exec", name, "--", "/bin/sh", "-c", "kill 1", check=False)

    def failed_to_restart():
        (container,) = lab.get("pod", name)["status"]["containerStatuses"]
        return container["restartCount"] > 0 and "running" not in container["state"]

    evidence.eventually(failed_to_restart, 30)
    assert lab.get("pod", name)["status"]["phase"] == "Running"
    return name


class TestSlowReplicas:
    def test_a_grace_period_above_the_timeout_is_waited_for_and_one_replica_stays_ready(self, lab, fleet):
        nodes = fleet.nodes[:2]
        affinity = workloads.on_one_of(*nodes) | workloads.one_on_each_node("slow")
        ignores_sigterm = evidence.pod_spec(script="sleep 3600", affinity=affinity, terminationGracePeriodSeconds=10)
        evidence.deploy(lab, "slow", ignores_sigterm, replicas=2)
        request_reboot(*nodes)
        with Watcher(lab, "slow") as watcher:
            result = fleet.run("site.yml", nodes, npu_drain_timeout=6)
        assert watcher.fewest_ready == 1
        for node in nodes:
            assert (result.statuses[node.name], fleet.done_to(node)) == ("ready", Counts(reboots=1))
            fleet.assert_in_service(node)
