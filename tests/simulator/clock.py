"""Simulated time. Tasks are greenlets, and one runs until it waits."""

import contextlib
import heapq
import itertools
import math
from collections import deque
from datetime import UTC, datetime
from functools import lru_cache

from greenlet import GreenletExit, getcurrent, greenlet

# The Unix time at which every history starts.
EPOCH = 1_800_000_000


@lru_cache(maxsize=4096)
def _format_time(second):
    return datetime.fromtimestamp(EPOCH + second, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class Timer:
    __slots__ = ("arguments", "callback")

    def __init__(self, callback, arguments):
        self.callback = callback
        self.arguments = arguments

    def cancel(self):
        self.callback = None


class Clock:
    """Use it in a `with` block, and judge the history inside the block.

    A killed task stays frozen until the block ends. Only then is its stack unwound, to free it. By that time
    the clock is closed, and so is every API server on it: a call from a `finally` block raises GreenletExit.
    """

    def __init__(self):
        self.current_task = None
        self.closed = False
        self._now = 0.0
        self._until = 0.0
        self._timers = []
        self._order = itertools.count()
        self._unfinished = {}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def now(self):
        return self._now

    def timestamp(self, later=0):
        """The time as Kubernetes writes it."""
        return _format_time(int(self._now + later))

    def after(self, seconds, callback, *arguments):
        """Call back outside any task. Timers of the same moment fire in the order in which they were set."""
        self.require_open()
        timer = Timer(callback, arguments)
        heapq.heappush(self._timers, (self._now + max(seconds, 0), next(self._order), timer))
        return timer

    def spawn(self, function, *arguments):
        """Start a task. An exception that it does not catch comes out of `run`."""
        task = Task(self, function, arguments)
        task.wake()
        self._unfinished[task] = None
        return task

    def sleep(self, seconds):
        task = self.require_task()
        end = self._now + max(seconds, 0)
        if end <= self._until and not (self._timers and self._timers[0][0] <= end):
            # Nothing else happens in the meantime, so no switch is needed.
            self._now = end
        else:
            task.suspend(seconds)

    def run(self, until=math.inf):
        """Run up to the time `until`, or until `stop`. Without `until`, run until nothing is left to happen."""
        if self.current_task:
            raise RuntimeError("A task cannot run the clock.")
        self._until = until
        timers = self._timers
        while timers and timers[0][0] <= self._until:
            time, _, timer = heapq.heappop(timers)
            if timer.callback:
                self._now = time
                timer.callback(*timer.arguments)
        if self._now < self._until < math.inf:
            self._now = self._until

    def stop(self):
        self._until = -math.inf

    def close(self):
        self.closed = True
        self._timers.clear()
        while self._unfinished:
            task, _ = self._unfinished.popitem()
            task._unwind()

    def require_open(self):
        if self.closed:
            raise GreenletExit("The history is over.")

    def require_task(self):
        self.require_open()
        if self.current_task is None:
            raise RuntimeError("Only a task can wait.")
        return self.current_task


class Task:
    def __init__(self, clock, function, arguments):
        self.alive = True
        self.killed = False
        self.result = None
        self._clock = clock
        self._greenlet = greenlet(lambda: self._main(function, arguments))
        self._timer = None
        self._stalled_until = 0.0
        self._locks = []
        self._joiners = []

    def kill(self):
        """Like SIGKILL. If a task kills itself, this call does not return.

        In a listener, use `clock.after(0, task.kill)`, so that the other listeners still hear of the change.
        """
        if not self.alive:
            return
        self.killed = True
        self._end()
        if self._clock.current_task is self:
            self._greenlet.parent.switch()

    def stall(self, seconds):
        """Like SIGSTOP, and SIGCONT after `seconds`. The task keeps its locks."""
        self._stalled_until = max(self._stalled_until, self._clock.now() + seconds)
        if self._clock.current_task is self:
            self.suspend(seconds)

    def join(self):
        """Wait, in another task, until this one ends or is killed."""
        waiter = self._clock.require_task()
        if self.alive:
            self._joiners.append(waiter)
            waiter.suspend()

    def suspend(self, timeout=None):
        """Wait, in this task, for `wake` or for the timeout."""
        self._clock.require_open()
        if timeout is not None:
            self.wake(timeout)
        self._greenlet.parent.switch()

    def wake(self, seconds=0):
        if self._timer:
            self._timer.cancel()
        self._timer = self._clock.after(seconds, self._resume) if self.alive else None

    def _resume(self):
        clock = self._clock
        if self._stalled_until > clock.now():
            remaining, self._stalled_until = self._stalled_until - clock.now(), 0.0
            self.wake(remaining)
            return
        clock.current_task = self
        self._greenlet.parent = getcurrent()
        try:
            self._greenlet.switch()
        finally:
            clock.current_task = None

    def _main(self, function, arguments):
        try:
            self.result = function(*arguments)
        finally:
            if not self._clock.closed:
                del self._clock._unfinished[self]
                self._end()

    def _end(self):
        self.alive = False
        if self._timer:
            self._timer.cancel()
        while self._locks:
            self._locks[-1]._hand_over()
        for task in self._joiners:
            task.wake()

    def _unwind(self):
        self.alive = False
        # What a cleanup block raises now is no part of the history.
        with contextlib.suppress(Exception):
            self._greenlet.throw()
        self._greenlet = None


class Lock:
    """Like flock: the system releases it when its holder ends or is killed. Waiters are served in order."""

    def __init__(self, clock):
        self.holder = None
        self._clock = clock
        self._waiters = deque()

    def __enter__(self):
        task = self._clock.require_task()
        if self.holder is task:
            raise RuntimeError("This task already holds the lock.")
        if self.holder is None:
            self._give_to(task)
        else:
            self._waiters.append(task)
            task.suspend()
        return self

    def __exit__(self, *_):
        if not self._clock.closed:
            self._hand_over()

    def _give_to(self, task):
        self.holder = task
        task._locks.append(self)

    def _hand_over(self):
        self.holder._locks.remove(self)
        self.holder = None
        while self._waiters and self.holder is None:
            task = self._waiters.popleft()
            if task.alive:
                self._give_to(task)
                task.wake()
