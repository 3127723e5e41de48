"""The simulator's clock: order, kills, stalls and locks."""

import gc
import weakref

import pytest

from tests.simulator.api_server import ApiServer
from tests.simulator.clock import Clock, Lock


@pytest.fixture
def clock():
    with Clock() as clock:
        yield clock


def test_events_come_by_time_and_then_in_the_order_they_were_set(clock):
    seen = []

    def tick(name, seconds):
        for _ in range(2):
            clock.sleep(seconds)
            seen.append((clock.now(), name))

    clock.spawn(tick, "slow", 2)
    clock.spawn(tick, "fast", 1)
    clock.after(2, seen.append, "timer")
    clock.after(1, seen.append, "cancelled").cancel()
    clock.run(until=3)
    assert (seen, clock.now()) == ([(1, "fast"), "timer", (2, "slow"), (2, "fast")], 3)
    clock.run()
    assert seen[-1] == (4, "slow")


@pytest.mark.parametrize("kills_itself", [False, True])
def test_a_killed_task_never_reaches_the_world_and_is_freed(kills_itself):
    class Local:
        pass

    references, cleanups = [], []

    def work():
        local = Local()
        references.append(weakref.ref(local))
        try:
            if kills_itself:
                clock.current_task.kill()
            clock.sleep(10)
        finally:
            cleanups.append(clock.closed)
            api.request("POST", "/api/v1/namespaces", body={"metadata": {"name": "late"}})

    with Clock() as clock:
        api = ApiServer(clock)
        clock.after(1, clock.spawn(work).kill)
        clock.run(until=100)
        gc.collect()
        assert cleanups == []
    gc.collect()
    assert cleanups == [True]
    assert "late" not in api.store.tables["Namespace"]
    assert references[0]() is None


def test_a_lock_passes_over_killed_tasks_and_stays_with_a_stalled_one(clock):
    lock, entries = Lock(clock), []

    def hold(name):
        with lock:
            entries.append((name, clock.now()))
            clock.sleep(10)

    holder, waiter, stalled, _ = (clock.spawn(hold, name) for name in "abcd")
    clock.after(1, waiter.kill)
    clock.after(2, holder.kill)
    clock.after(3, stalled.stall, 60)
    clock.run()
    assert entries == [("a", 0), ("c", 2), ("d", 63)]


def test_join_returns_when_the_task_is_killed(clock):
    sleeper = clock.spawn(clock.sleep, 100)
    waiter = clock.spawn(lambda: (sleeper.join(), clock.now())[1])
    clock.after(5, sleeper.kill)
    clock.run()
    assert waiter.result == 5


def test_an_exception_in_a_task_ends_the_run(clock):
    clock.spawn(int, "not a number")
    with pytest.raises(ValueError, match="not a number"):
        clock.run()
