"""All that the contract tests know of a cluster."""

import itertools
from abc import ABC, abstractmethod

from tests.simulator.manifests import manifest, path_of

_numbers = itertools.count(1)


class Client(ABC):
    """A cluster with one ready Node, `node`, and a new namespace, `namespace`."""

    def __init__(self, node):
        self.node = node
        self.namespace = f"contract-{next(_numbers)}"
        self.create(manifest("Namespace", self.namespace))

    @abstractmethod
    def request(self, method, path, query=None, body=None):
        """Return the status and the answer."""

    @abstractmethod
    def watch(self, path, query):
        """Return the events up to now."""

    @abstractmethod
    def kubectl(self, verb):
        """Cordon or uncordon the Node."""

    @abstractmethod
    def sleep(self, seconds):
        """Let the cluster work."""

    def code(self, method, path, query=None, body=None):
        return self.request(method, path, query, body)[0]

    def create(self, item):
        status, answer = self.request("POST", path_of(item, collection=True), body=item)
        assert status == 201, answer
        return answer

    def get(self, path, **query):
        status, answer = self.request("GET", path, query)
        assert status == 200, answer
        return answer

    def patch(self, path, body, **query):
        status, answer = self.request("PATCH", path, query, body)
        assert status == 200, answer
        return answer

    def wait_for(self, path, condition, **query):
        # A kubelet that misses a change catches up at its next sync, a minute or so later.
        for _ in range(1500):
            _, answer = self.request("GET", path, query)
            if condition(answer):
                return answer
            self.sleep(0.1)
        raise AssertionError(f"After 150 s, {path} is {answer}")
