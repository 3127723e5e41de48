"""A run's store, in memory."""

import math
from copy import copy

from plugins.plugin_utils.apply.store import FREED_BY, FleetRun
from plugins.plugin_utils.host.node_plan import Progress

from .clock import Lock

POLL_SECONDS = 0.02


class RunStore:
    def __init__(self, clock, on_freed_slot):
        self._clock, self._on_freed_slot = clock, on_freed_slot
        self._values, self._locks, self._watching = {}, {}, {}

    def get(self, key):
        return _own_copy(self._values.get(key.name, key.default))

    def put(self, key, value):
        if key is FREED_BY and value != self.get(key):
            self._on_freed_slot()
        self._values[key.name] = _own_copy(value)
        if key.name in self._watching:
            self._wake(key.name)

    def await_change(self, key, known, seconds):
        if self.get(key) == known and seconds > 0:
            task = self._clock.current_task
            self._watching.setdefault(key.name, {})[task] = None
            task.suspend(seconds + POLL_SECONDS if seconds < math.inf else None)
            self._watching.get(key.name, {}).pop(task, None)

    def wake_all(self):
        for name in list(self._watching):
            self._wake(name)

    def _wake(self, name):
        for task in self._watching.pop(name, ()):
            task.wake(POLL_SECONDS)

    def locked(self, name):
        if name not in self._locks:
            self._locks[name] = Lock(self._clock)
        return self._locks[name]


def _own_copy(value):
    """The real store pickles, so no task sees what another has changed and not stored."""
    if type(value) in (Progress, FleetRun):
        value = _with_own_lists(value)
        value.plan = _with_own_lists(value.plan)
    return copy(value) if type(value) in (list, dict) else value


def _with_own_lists(value):
    other = object.__new__(type(value))
    other.__dict__ = {name: item[:] if type(item) is list else item for name, item in vars(value).items()}
    return other
