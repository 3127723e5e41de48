import pytest
from hypothesis import given
from hypothesis import strategies as st

from plugins.plugin_utils.host.load import Holding, Load
from plugins.plugin_utils.kube.pods import Pod
from plugins.plugin_utils.planner import schedule
from plugins.plugin_utils.planner.schedule import Closing


def running(*jobs, since=1):
    return Load(tuple(Holding("team", job, job, job, False, since) for job in jobs))


@pytest.mark.parametrize(
    ("owner", "marks", "job"),
    [
        ("AscendJob", {}, "AscendJob team/llama"),
        ("AscendJob", {"scheduling.k8s.io/group-name": "llama-1234"}, "AscendJob team/llama"),
        ("Job", {"jobset.sigs.k8s.io/jobset-name": "set"}, "JobSet team/set"),
        ("StatefulSet", {"scheduling.k8s.io/group-name": "gang"}, "PodGroup team/gang"),
        (None, {"scheduling.x-k8s.io/pod-group": "gang"}, "PodGroup team/gang"),
        ("StatefulSet", {"scheduling.k8s.io/group-name": "podgroup-1234"}, ""),
        ("ReplicaSet", {"scheduling.k8s.io/group-name": "gang"}, ""),
        (None, {}, ""),
    ],
)
def test_a_job_is_known_by_its_group_or_its_owner(owner, marks, job):
    owners = [{"kind": owner, "name": "llama", "uid": "1234", "controller": True}] if owner else []
    metadata = {"name": "p", "namespace": "team", "annotations": marks, "ownerReferences": owners}
    assert Pod.of({"metadata": metadata, "spec": {"containers": []}}).job == job


def test_nodes_that_jobs_tie_together_are_one_group():
    loads = {"a": running("x"), "b": running("y"), "c": running("x", "y"), "d": running(""), "e": running("")}
    assert sorted(map(sorted, schedule.groups(loads))) == [["a", "b", "c"], ["d"], ["e"]]


def test_new_work_goes_to_the_nodes_with_the_oldest_jobs_and_to_no_more_than_it_needs():
    loads = {"idle": Load(), "young": running("x", since=90), "old": running("y"), "older": running("z", since=0.5)}
    cards = dict.fromkeys(loads, 8)
    assert schedule.last_in_line(loads, cards, lacking=0, least_next=1, now=100) == set()
    assert schedule.last_in_line(loads, cards, lacking=9, least_next=1, now=100) == {"old", "older"}
    assert schedule.last_in_line(loads, cards, lacking=99, least_next=1, now=100) == {"young", "old", "older"}


def test_the_cheapest_are_closed_first_but_an_old_closing_stays():
    cheap, dear = Closing(["cheap"], 0.25, None), Closing(["dear"], 0.875, None)
    assert schedule.within_budget([dear, cheap], 1) == {"cheap"}
    assert schedule.within_budget([Closing(["dear"], 0.875, since=5), cheap], 1) == {"dear"}


@given(st.lists(st.tuples(st.integers(0, 16), st.none() | st.integers(1, 9)), max_size=12), st.integers(-1, 4))
def test_closed_cards_never_exceed_the_room(nodes, room):
    closings = [Closing([str(number)], free / 8, since) for number, (free, since) in enumerate(nodes)]
    closed = schedule.within_budget(closings, room)
    assert sum(item.cost for item in closings if item.nodes[0] in closed) <= max(room, 0)


def test_the_estimate_fills_the_slots_and_waits_for_the_last_job():
    assert schedule.seconds_for([(0, 10)] * 5, slots=2) == 30
    assert schedule.seconds_for([(0, 10), (100, 10)], slots=2, first_slot_at=5) == 110
