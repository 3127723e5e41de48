import signal
import time
from datetime import UTC, datetime, timedelta

import pytest

from tests import evidence, workloads
from tests.background import Run
from tests.fleet import DELIVERY, Counts, Fleet, assert_runs, other_version, request_reboot
from tests.lab import control_plane, records

RBAC = ("notice", "monitoring")
CLOSED = "npuops.provision/closed"


@pytest.fixture(scope="module")
def provisioned(lab, play):
    fleet = Fleet(lab, play)
    fleet.provision()
    return fleet


@pytest.fixture
def fleet(provisioned):
    for node in provisioned.nodes:
        node.set_faults(firmware_live=True)
    yield provisioned
    provisioned.restore()


def start_job(lab, name, nodes, cards):
    """One pod on each of the nodes."""
    affinity = workloads.on_one_of(*nodes) | workloads.one_on_each_node(name)
    pod = evidence.pod_spec(nodes[0], cards, restartPolicy="Never") | {"nodeSelector": {}, "affinity": affinity}
    spec = {"parallelism": len(nodes), "template": {"metadata": {"labels": {"app": name}}, "spec": pod}}
    lab.kubectl(
        "create", "-f", "-", stdin={"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name}, "spec": spec}
    )
    evidence.eventually(lambda: len(workloads.ready_uids(lab, name)) == len(nodes))


def is_closed(fleet, node):
    return CLOSED in evidence.taints(fleet.lab, node)


def requests_of_upgrade():
    return sum(item["user"]["username"].endswith(":upgrade") for item in records.read_lines(control_plane.AUDIT_LOG))


def test_with_one_fork_the_idle_node_goes_first_and_a_busy_one_as_soon_as_it_is_free(lab, play, fleet):
    first, second, idle = fleet.nodes
    start_job(lab, "short", [first], cards=7)
    start_job(lab, "long", [second], cards=1)
    variables = DELIVERY | {"npu_driver_version": other_version(idle), "npu_rollout_wait": "40s"}
    plan = play("upgrade.yml", "--check", **variables).output
    for line in ("canaries a910-3,", "can go now: a910-3\n", "held by Job default/long: a910-2\n", "expected to take"):
        assert line in plan

    run = Run(play, "upgrade.yml", "--forks=1", **variables)
    assert run.wait_until(lambda: evidence.is_cordoned(lab, idle))
    assert not any(evidence.is_cordoned(lab, node) for node in (first, second))
    assert run.wait_until(lambda: is_closed(fleet, first) and is_closed(fleet, second))
    fleet.assert_in_service(idle)
    before = requests_of_upgrade()
    time.sleep(6)
    assert requests_of_upgrade() == before
    lab.kubectl("delete", "job", "short")
    result = run.finish()

    assert result.statuses == {"cpu": "no card", first.name: "ready", second.name: "pending", idle.name: "ready"}
    assert "as part of Job default/long" in result.problem("pods-in-the-way", second.name)
    assert "rollout: 1 finished, 2 busy" in result.output
    assert fleet.done_to(second) == Counts()
    for node in fleet.nodes:
        fleet.assert_in_service(node)
    assert_runs(first, variables["npu_driver_version"])


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_a_run_that_is_killed_leaves_no_node_closed(lab, fleet, ending):
    node = fleet.nodes[0]
    start_job(lab, "long", [node], cards=4)
    request_reboot(node)
    run = fleet.start("site.yml", [node], npu_rollout_wait=40)
    assert run.wait_until(lambda: is_closed(fleet, node))
    run.send(ending)
    assert run.finish(20).code != 0
    evidence.eventually(lambda: not evidence.taints(lab, node), 20)


def test_after_the_controllers_death_the_next_run_opens_the_node(lab, fleet):
    node = fleet.nodes[0]
    lab.kubectl("taint", "node", node.kube_name, f"{CLOSED}=dead:NoSchedule")
    assert fleet.run("site.yml", [node]).statuses == {node.name: "ready"}
    fleet.assert_in_service(node)


def test_a_job_on_two_nodes_gets_notice_and_is_interrupted_once(lab, fleet):
    nodes = fleet.nodes[:2]
    start_job(lab, "pretrain", nodes, cards=8)
    uids = workloads.ready_uids(lab, "pretrain")
    request_reboot(*nodes)
    run = fleet.start("site.yml", nodes, npu_evict_selector="app=pretrain", npu_evict_after="8s")

    def notices():
        pods = workloads.pods(lab, "pretrain")
        return [
            text for pod in pods if (text := pod["metadata"].get("annotations", {}).get("npuops.provision/evict-after"))
        ]

    assert run.wait_until(lambda: len(notices()) == 2)
    deadline = max(map(datetime.fromisoformat, notices()))
    assert run.finish().statuses == {node.name: "ready" for node in nodes}
    evicted = [datetime.fromisoformat(entry["time"]) for entry in workloads.evictions(lab, "pretrain")]
    assert len(evicted) == 2
    assert deadline <= evicted[0] < evicted[1] < evicted[0] + timedelta(seconds=2)
    events = lab.get("events", "--field-selector=reason=EvictionPlanned")["items"]
    assert {event["involvedObject"]["uid"] for event in events} == set(uids)


def test_no_node_starts_that_would_not_finish_inside_the_window(fleet):
    node, now = fleet.nodes[0], datetime.now(UTC)
    window = f"{now - timedelta(hours=1):%H:%M}-{now + timedelta(minutes=5):%H:%M} UTC"
    request_reboot(node)
    result = fleet.run("site.yml", [node], npu_window=window)
    assert "would not finish inside the window" in result.problem("window", node.name)
    assert fleet.done_to(node) == Counts()
    assert fleet.run("site.yml", [node], npu_window=window, npu_maintenance_time="1m").statuses == {node.name: "ready"}
