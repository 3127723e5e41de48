"""The contract tests, against the lab. `make check` runs them against the simulator."""

import http.client
import json
import socket
import time
from contextlib import closing
from urllib.parse import urlencode

import pytest

from tests.contract.client import Client
from tests.contract.objects import TestLeases, TestNodes, TestReads, TestWrites
from tests.contract.pods import TestEviction, TestPods

__all__ = ["TestEviction", "TestLeases", "TestNodes", "TestPods", "TestReads", "TestWrites"]


class LabClient(Client):
    def __init__(self, lab, proxy):
        self._lab, self._proxy = lab, proxy
        super().__init__(lab.node("cpu").kube_name)
        # Pods are refused until the namespace has its service account.
        account = f"/api/v1/namespaces/{self.namespace}/serviceaccounts/default"
        self.wait_for(account, lambda answer: answer["kind"] == "ServiceAccount")

    def _send(self, method, path, query, body):
        with closing(http.client.HTTPConnection("localhost")) as connection:
            connection.sock = socket.socket(socket.AF_UNIX)
            connection.sock.settimeout(30)
            connection.sock.connect(str(self._proxy))
            headers = {"Content-Type": "application/merge-patch+json" if method == "PATCH" else "application/json"}
            content = None if body is None else json.dumps(body)
            connection.request(method, f"{path}?{urlencode(query or {})}", content, headers)
            response = connection.getresponse()
            return response, response.read().decode()

    def request(self, method, path, query=None, body=None):
        response, text = self._send(method, path, query, body)
        return response.status, json.loads(text) if response.getheader("Content-Type") == "application/json" else text

    def watch(self, path, query):
        _, text = self._send("GET", path, query | {"watch": "true", "timeoutSeconds": 1}, None)
        return [json.loads(line) for line in text.splitlines()]

    def kubectl(self, verb):
        self._lab.kubectl(verb, self.node)

    def sleep(self, seconds):
        time.sleep(seconds)


@pytest.fixture(scope="module")
def proxy(lab, tmp_path_factory):
    """A socket file that leads to the API server, which is in the lab's own network."""
    path = tmp_path_factory.mktemp("proxy") / "socket"
    with lab.popen(["kubectl", "proxy", f"--unix-socket={path}"]) as process:
        try:
            assert process.stdout.readline().startswith("Starting to serve")
            yield path
        finally:
            process.terminate()


@pytest.fixture
def client(lab, proxy):
    return LabClient(lab, proxy)
