"""The contract tests, against the simulator. The scenario `contract` runs them against a real API server."""

import math

import pytest

from tests.contract.client import Client
from tests.contract.objects import TestLeases, TestNodes, TestReads, TestWrites
from tests.contract.pods import FAILS_WITH_LOG, NEVER_READY, TestEviction, TestPods
from tests.simulator.clock import Clock
from tests.simulator.cluster import Cluster
from tests.simulator.kubelet import Behaviour

__all__ = ["TestEviction", "TestLeases", "TestNodes", "TestPods", "TestReads", "TestWrites"]


def behaviour_of(pod):
    container = pod["spec"]["containers"][0].items()
    if FAILS_WITH_LOG.items() <= container:
        return Behaviour(exit_after=0.1, exit_code=3, log="first\nlast\n")
    return Behaviour(ready_after=math.inf if NEVER_READY.items() <= container else 0, stop_seconds=math.inf)


class SimulatorClient(Client):
    def __init__(self, clock):
        self._cluster = Cluster(clock, behaviour_of)
        super().__init__(self._cluster.add_node("worker").node_name)

    def request(self, method, path, query=None, body=None):
        return self._cluster.api.request(method, path, query, body)

    def watch(self, path, query):
        return list(self._cluster.api.watch(path, query))

    def kubectl(self, verb):
        {"cordon": self._cluster.cordon, "uncordon": self._cluster.uncordon}[verb](self.node)

    def sleep(self, seconds):
        self._cluster.clock.run(self._cluster.clock.now() + seconds)


@pytest.fixture
def client():
    with Clock() as clock:
        yield SimulatorClient(clock)
