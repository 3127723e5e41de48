"""Rollouts around jobs, over days of the simulator's time."""

import math
from random import Random

import pytest

from plugins.plugin_utils.config.run import Goal
from plugins.plugin_utils.config.window import Window
from tests.simulator import fleet
from tests.simulator.clock import EPOCH, Clock
from tests.simulator.faults import Faults, set_pause
from tests.simulator.history import default_settings
from tests.simulator.kubelet import Behaviour
from tests.simulator.machine import Machine
from tests.simulator.manifests import pod_spec, workload
from tests.simulator.objects import is_ready, is_terminating
from tests.simulator.placement import affinity_to
from tests.simulator.playbook import Playbook
from tests.simulator.promises import Promises, is_closed, is_cordoned
from tests.simulator.task import RunTask
from tests.simulator.vendor import CARD, NEW
from tests.simulator.world import World

HOUR, DAY = 3600, 86400


class Scene:
    def __init__(self, clock, nodes=3, budget=1):
        self.clock, self.world, self._budget = clock, World(clock, Random(1), chips=8), budget
        self.world.inventory = [f"n{number}" for number in range(nodes)]
        for name in self.world.inventory:
            fleet.add_machine(self.world, Machine(self.world, name, True), provisioned=True, share_of_old_proofs=0)
        fleet.add_plugin(self.world, [])
        clock.run(5)
        # By node: when it was first cordoned.
        self.began = {}
        self.world.store.listen(self._node_changed, "Node")

    def _node_changed(self, who, verb, old, new):
        if is_cordoned(new):
            self.began.setdefault(new["metadata"]["name"], self.clock.now())

    def job(self, name, cards, node=None, seconds=math.inf, kind="Job", **spec):
        self.world.behaviours[name] = Behaviour(exit_after=seconds)
        pod = pod_spec({CARD: cards}, **({"affinity": affinity_to(node)} if node else {}))
        manifest = workload(kind, name, pod=pod, **spec)
        manifest["spec"]["template"]["metadata"]["labels"] |= fleet.CONSENT if kind == "Deployment" else {}
        self.world.cluster.create(manifest)

    def upgrade(self, forks=1, **settings):
        self.clock.run(self.clock.now() + 10)
        self.world.promises, self.world.faults = Promises(self.world, self._budget), Faults(self.world)
        self.world.faults.stop()
        wanted = default_settings().changed(driver_version=NEW, max_unavailable=str(self._budget), **settings)
        self.run = Playbook(self.world, "run", Goal.UPGRADE, wanted, self.world.inventory, forks)

    def until(self, time):
        self.clock.run(time)

    @property
    def statuses(self):
        return [row["status"] for row in self.run.result["nodes"].values()]

    @property
    def closed(self):
        return [name for name, machine in self.world.machines.items() if is_closed(machine.node)]


@pytest.fixture
def scene():
    with Clock() as clock:
        yield Scene(clock)


def test_a_run_stays_for_days_with_few_requests_and_takes_a_node_as_it_falls_idle(scene, monkeypatch):
    requests, send, watch = [], RunTask.send, RunTask.watch
    monkeypatch.setattr(RunTask, "send", lambda *call: requests.append(call) or send(*call))
    monkeypatch.setattr(RunTask, "watch", lambda *call: requests.append(call) or watch(*call))
    scene.job("long", 8, "n0", seconds=3 * DAY)
    scene.job("endless", 1, "n1")
    scene.upgrade(rollout_wait=5 * DAY)
    scene.until(2 * HOUR)
    assert list(scene.began) == ["n2"]
    requests.clear()
    scene.until(3 * DAY)
    # Each of the three watches is opened anew once a day.
    assert len(requests) <= 9
    scene.until(6 * DAY)
    assert 3 * DAY < scene.began["n0"] < 3 * DAY + 15
    assert scene.statuses == ["ready", "pending", "ready"]
    assert "Job default/endless" in scene.run.result["nodes"]["n1"]["problems"][0]["found"]
    progress = [text for _, text, _ in scene.world.lines if "to go" in text]
    assert 100 < len(progress) < 400


def test_a_node_that_new_work_never_leaves_is_closed_until_it_is_empty(scene):
    scene.job("first", 8, "n1", seconds=10 * HOUR)
    # Each is longer than the first closing, and a new one starts every hour.
    for hour in range(48):
        scene.clock.after(hour * HOUR, scene.job, f"job{hour}", 1, "n0", 2.5 * HOUR)
    scene.upgrade(rollout_wait=DAY)
    scene.until(DAY)
    assert scene.statuses == ["ready"] * 3


def test_closed_cards_count_against_the_budget_and_a_pause_opens_them(scene):
    for name, cards in (("n0", 1), ("n1", 6), ("n2", 4)):
        scene.job(name, cards, name)
    scene.upgrade(rollout_wait=DAY)
    scene.until(600)
    assert scene.closed == ["n1", "n2"]
    set_pause(scene.world, "true")
    scene.until(610)
    assert scene.closed == []


def test_new_work_is_steered_away_from_the_nodes_that_wait(scene):
    scene.job("long", 1, "n0")
    scene.upgrade(rollout_wait=DAY)
    scene.until(2 * HOUR)
    effects = [[taint["effect"] for taint in item.node["spec"].get("taints", [])] for item in scene.world.with_cards]
    assert effects == [["PreferNoSchedule"] * 2, [], []]
    scene.run.kill(with_its_processes=False)
    scene.until(2 * HOUR + 10)
    assert not scene.world.machines["n0"].node["spec"].get("taints")


def test_a_job_on_every_node_is_interrupted_once_after_its_notice(scene):
    scene.job(f"{fleet.SPANNING}-llama", 8, parallelism=3, completions=3, backoffLimit=9)
    scene.upgrade(evict_selector=f"app={fleet.SPANNING}-llama", evict_after=HOUR)
    scene.until(HOUR)
    assert not scene.began
    scene.until(2 * HOUR)
    assert scene.statuses == ["ready"] * 3
    assert (scene.world.counts["act: interruption"], scene.world.counts["act: eviction"]) == (3, 0)


def test_a_job_is_left_whole_if_one_of_its_nodes_cannot_be_emptied(scene):
    scene.job(f"{fleet.SPANNING}-llama", 7, parallelism=3, completions=3)
    scene.job("not-allowed", 1, "n2")
    scene.upgrade(evict_selector=f"app={fleet.SPANNING}-llama")
    scene.until(HOUR)
    assert scene.statuses == ["pending"] * 3
    assert scene.world.counts["act: interruption"] + scene.world.counts["act: eviction"] == 0


def test_consent_takes_no_more_than_one_replica_from_a_model(scene):
    scene.job("model", 1, "n0", kind="Deployment", replicas=3)
    ready = []

    def count(*_):
        pods = scene.world.store.find("Pod", "label", "app", "model")
        ready.append(sum(is_ready(pod) and not is_terminating(pod) for pod in pods))

    scene.upgrade(evict_selector="evict=yes")
    scene.world.store.listen(count, "Pod")
    scene.until(HOUR)
    assert min(ready) == 2


def test_nodes_start_only_while_they_fit_into_a_recurring_window(scene):
    window = Window.of("20:00-20:21 UTC")
    scene.upgrade(window=window, maintenance_time=1240, rollout_wait=7 * DAY)
    scene.until(7 * DAY)
    assert scene.statuses == ["ready"] * 3
    starts = sorted(scene.began.values())
    assert all(window.next_start(EPOCH + start, 1240) == EPOCH + start for start in starts)
    assert starts[-1] - starts[0] > DAY - HOUR


def test_a_chip_that_goes_missing_during_the_wait_is_no_evidence_against_the_release(scene, monkeypatch):
    scene.job("short", 1, "n0", seconds=200)
    scene.upgrade(rollout_wait=HOUR)
    scene.until(100)
    chips = Machine.chips.fget
    monkeypatch.setattr(Machine, "chips", property(lambda machine: chips(machine) - (machine.node_name == "n0")))
    scene.until(HOUR)
    assert [item["code"] for item in scene.run.result["nodes"]["n0"]["problems"]] == ["chip-count"]
    assert "n0" not in scene.began
