"""One process of a run, with its way to the API server and to a machine. Faults strike at these calls."""

from plugins.plugin_utils.core.errors import Failure
from plugins.plugin_utils.core.findings import Problem
from plugins.plugin_utils.kube.client import KubeError

from .node_programs import READ_ONLY

# SSH gives up on a silent link after this long.
SILENCE_SECONDS = 30
NO_ANSWER = Problem("unreachable", "no answer", "a connection", "check that the host is up")


class RunTask:
    """It is the `who` of its requests, and the Transport to its host."""

    def __init__(self, playbook, host, function, keeps_lease=False):
        self.playbook, self.host, self.keeps_lease = playbook, host, keeps_lease
        self._world, self._clock = playbook.world, playbook.world.clock
        # When it last ended a wait, and when its latest call was answered.
        self.woke_at = self.answered_at = self._clock.now()
        self.process = self._clock.spawn(function, self)
        self._world.tasks[self.process] = self

    def __str__(self):
        return self.playbook.name

    def sleep(self, seconds):
        """As adapter/processes.py: a freed slot ends the pause, and a task does not outlive its playbook by much."""
        self.playbook.sleepers[self.process] = None
        self.process.suspend(seconds)
        self.playbook.sleepers.pop(self.process, None)
        self._end_if_orphaned()
        self.woke_at = self._clock.now()

    def send(self, method, path, query, body):
        world = self._world
        self._clock.sleep(0.002 + 0.02 * world.random.random())
        fault = world.faults.at_call(self, method, path)
        if self._clock.now() < world.api_down_until:
            return 500, {"message": "etcdserver: leader changed"}
        if self._clock.now() < world.forbidden_until and path != "/readyz":
            return 403, {"message": "forbidden"}
        if fault in (429, 500):
            return fault, {"message": "try again later"}
        answer = world.cluster.api.request(method, path, query, body, self)
        if fault == "lost answer":
            return 0, "the connection was reset"
        self.answered_at = self._clock.now()
        return answer

    def watch(self, path, query):
        world = self._world
        for event in world.cluster.api.watch(path, query) if self._is_served() else ():
            if not self._is_served():
                break
            yield event
        if not self._is_served():
            raise KubeError(0, "the watch broke off")

    def _is_served(self):
        return self._clock.now() >= max(self._world.api_down_until, self._world.forbidden_until)

    def exchange(self, call, seconds, job=""):
        world, name = self._world, call.func.__name__
        machine = world.machines[self.host]
        self._end_if_orphaned()
        self._clock.sleep(0.1)
        fault = world.faults.at_call(self, "READ" if name in READ_ONLY else "CHANGE", name)
        answer = None
        if machine.reachable:
            if name not in READ_ONLY and not machine.programs.has_started(job):
                world.promises.node_is_called(self, machine, call)
            answer = machine.programs.answer(call, seconds, job) if job else machine.programs.run_now(call)
        elif machine.powered:
            self._clock.sleep(min(seconds, SILENCE_SECONDS))
        if answer is None or fault == "lost answer" or (job and not machine.reachable):
            raise Failure(NO_ANSWER)
        if job:
            self.woke_at = self._clock.now()
        self.answered_at = self._clock.now()
        return answer

    def push(self, path):
        raise AssertionError("The made-up vendor has no package on the controller.")

    def reset(self):
        """No connection is kept, so there is none to close."""

    def _end_if_orphaned(self):
        if self.playbook.killed:
            self.process.kill()
