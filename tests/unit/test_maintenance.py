from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plugins.plugin_utils.cluster.client import KubeError
from plugins.plugin_utils.maintenance import drain
from plugins.plugin_utils.maintenance.budget import Claim, Limits, budget_of, obstacle, with_those_ahead
from plugins.plugin_utils.model import Failure, Problem
from plugins.plugin_utils.waiting import Waiter
from tests.unit.builders import workload

NEW = Claim("new", "910b", installs=True, in_budget=False)
claims = st.builds(
    Claim,
    node=st.uuids().map(str),
    chip=st.sampled_from(["910b", "310p"]),
    installs=st.booleans(),
    in_budget=st.booleans(),
    control_plane=st.booleans(),
)


@given(st.lists(claims, max_size=25), st.integers(1, 3), st.integers(1, 4), st.booleans())
def test_no_order_of_arrivals_exceeds_a_limit(arrivals, budget, parallel, proven):
    admitted = []
    for claim in arrivals:
        if not obstacle(claim, admitted, Limits(budget, parallel), proven):
            admitted.append(claim)
    assert admitted[:1] == arrivals[:1]
    assert sum(claim.in_budget for claim in admitted) <= budget
    assert sum(not claim.in_budget for claim in admitted) <= parallel
    assert sum(claim.control_plane for claim in admitted) <= 1
    canaries = [claim.chip for claim in admitted if claim.installs]
    assert proven or len(canaries) == len(set(canaries))


@given(st.lists(claims, max_size=12), st.integers(1, 3), st.booleans(), st.randoms(use_true_random=False))
def test_whoever_asks_first_the_slots_go_by_the_line_and_none_stays_free(line, budget, proven, random):
    limits = Limits(budget, 20)
    in_turn = with_those_ahead([], [(claim, proven) for claim in line], limits)
    assert all(obstacle(claim, in_turn, limits, proven) for claim in line if claim not in in_turn)
    admitted = []
    for claim in random.sample(line, len(line)):
        ahead = [(earlier, proven) for earlier in line[: line.index(claim)]]
        if not obstacle(claim, with_those_ahead(admitted, ahead, limits), limits, proven):
            admitted.append(claim)
    assert set(admitted) == set(in_turn)


def test_new_nodes_wait_for_their_own_chips_canary_only():
    limits = Limits(1, 20)
    assert obstacle(NEW, [replace(NEW, node="canary")], limits, proven=False).awaited == ["canary"]
    assert obstacle(NEW, [replace(NEW, node="canary", chip="310p")], limits, proven=False) is None
    assert obstacle(NEW, [replace(NEW, node="other"), Claim("old", "910b")], limits, proven=True) is None


def test_a_budget_that_failed_nodes_use_up_is_not_waited_for():
    found = obstacle(Claim("me", "910b"), [Claim("broken", "910b", failure="Alarm")], Limits(1, 1), proven=True)
    assert found.awaited == []
    assert "broken (Alarm)" in found.problem.found


@pytest.mark.parametrize(("text", "size", "nodes"), [("2", 9, 2), ("25%", 9, 2), ("10%", 3, 1), ("100%", 7, 7)])
def test_budgets(text, size, nodes):
    assert budget_of(text, size) == nodes


def pod(name="p", owner="ReplicaSet", cards=0, volumes=(), container="c0ffee"):
    return {
        "metadata": {
            "name": name,
            "namespace": "kube-system",
            "labels": {"app": name},
            "ownerReferences": [{"kind": owner, "controller": True}] * bool(owner),
        },
        "spec": {
            "containers": [{"resources": {"limits": {"huawei.com/Ascend910": str(cards)}}}],
            "volumes": list(volumes),
        },
        "status": {"containerStatuses": [{"containerID": f"containerd://{container}"}]},
    }


def survey(*pods, consent="", budgets=()):
    stack = [workload("ascend-device-plugin"), workload("npu-operator", kind="Deployment")]
    return drain.survey(list(pods), list(budgets), stack, [{"container": "abc"}], consent)


@pytest.mark.parametrize(
    ("occupant", "reason"),
    [
        (pod(cards=1), "holds a card"),
        (pod(container="abc"), "holds a card"),
        (pod(owner=""), "has no controller"),
        (pod(volumes=[{"emptyDir": {}}]), "has local data"),
    ],
)
def test_work_that_would_be_lost_goes_only_by_the_users_selector(occupant, reason):
    assert survey(occupant, consent="app=other").precious == {"kube-system/p": reason}
    assert survey(occupant, consent="app=p").evictable == [occupant]


def test_daemons_static_pods_and_the_provisioning_itself_leave_a_node_idle():
    assert survey(
        pod(owner="DaemonSet"),
        pod(owner="Node"),
        pod("npu-operator"),
        pod("ascend-device-plugin", "DaemonSet", container="abc"),
    ).idle
    assert not survey(pod()).idle


def test_a_daemon_under_a_disruption_budget_puts_its_node_in_the_budget():
    budget = {"metadata": {"namespace": "kube-system"}, "spec": {"selector": {"matchLabels": {"app": "p"}}}}
    assert not survey(pod(owner="DaemonSet"), budgets=[budget]).idle


def waiter():
    now, said = [0.0], []
    return Waiter(said.append, lambda: now[0], lambda seconds: now.__setitem__(0, now[0] + seconds)), now, said


def test_a_wait_shows_progress_and_ends_with_what_it_saw():
    waiting, now, said = waiter()
    with pytest.raises(Failure, match=r"after 1\d\d s of waiting for the pod, it is Pending"):
        waiting.until("the pod", lambda: [Problem("x", "it is Pending", "", "")], 100)
    assert now[0] < 106
    assert 3 <= len(said) <= 5


def test_a_hopeless_state_ends_a_wait_early_and_a_restarting_api_server_does_not():
    waiting, now, _ = waiter()

    def look():
        if now[0] < 20:
            raise KubeError(0, "no answer")
        return [Problem("failed", "it failed", "", "")]

    with pytest.raises(Failure, match="it failed"):
        waiting.until("it", look, 1000, {"failed": 10})
    assert 30 <= now[0] < 40


@pytest.mark.parametrize(
    "holder",
    [
        pod("npu-operator", cards=1),
        pod("npu-operator", container="abc"),
        pod("ascend-device-plugin", "DaemonSet", cards=1),
        pod(owner="Node", cards=1),
    ],
)
def test_no_name_or_kind_exempts_a_pod_that_holds_a_card(holder):
    assert list(survey(holder).precious.values()) == ["holds a card"]
