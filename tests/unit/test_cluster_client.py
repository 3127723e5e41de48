import http.server
import json
import threading
from pathlib import Path

import pytest
import yaml

from plugins.plugin_utils.adapter import api_server
from plugins.plugin_utils.adapter.file_store import FileStore
from plugins.plugin_utils.adapter.kubeconfig import pinned
from plugins.plugin_utils.kube.client import Kube, KubeError

LEASES = "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases"


class ApiServer(http.server.BaseHTTPRequestHandler):
    """Refuses everything for its first `server.starting` requests, and the paths in `server.forbidden` for good."""

    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = self.path.partition("?")[0]
        self.server.starting -= 1
        status = 403 if self.server.starting >= 0 or path in self.server.forbidden else 200
        self.server.answered.append((self.command, path, status))
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        answer = {"kind": "Status", "groups": [], "message": "forbidden" if status == 403 else "done"}
        self.wfile.write(json.dumps(answer).encode())

    do_POST = do_PATCH = do_DELETE = do_GET

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server():
    with http.server.HTTPServer(("127.0.0.1", 0), ApiServer) as server:
        server.starting, server.forbidden, server.answered = 0, [], []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def kube(server, tmp_path, monkeypatch):
    config = {
        "current-context": "test",
        "contexts": [{"name": "test", "context": {"cluster": "test"}}],
        "clusters": [{"name": "test", "cluster": {"server": f"http://127.0.0.1:{server.server_port}"}}],
    }
    (tmp_path / "config").write_text(json.dumps(config))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    kube = Kube(api_server.ApiServer(str(tmp_path / "config"), "").send, sleep=lambda _: None)
    kube.get("/apis")
    server.answered.clear()
    return kube


@pytest.mark.parametrize("method", ["GET", "POST", "PATCH", "DELETE"])
@pytest.mark.parametrize("refusals", [1, 4])
def test_a_server_that_has_not_loaded_its_rbac_rules_is_waited_for(server, kube, method, refusals):
    server.starting = refusals
    assert kube.request(method, LEASES, {"spec": {}})["message"] == "done"
    assert server.answered.count((method, LEASES, 200)) == 1


@pytest.mark.parametrize(("forbidden", "most_requests"), [([LEASES], 3), ([LEASES, "/readyz"], 9)])
def test_a_missing_right_is_still_named(server, kube, forbidden, most_requests):
    server.starting, server.forbidden = 0, forbidden
    with pytest.raises(KubeError, match=f"POST {LEASES}: forbidden") as caught:
        kube.create(LEASES, {"spec": {}})
    assert caught.value.status == 403
    assert len(server.answered) <= most_requests


@pytest.mark.parametrize("status", [0, 429, 500, 503])
@pytest.mark.parametrize("method", ["GET", "POST", "PATCH", "DELETE"])
def test_a_passing_fault_is_retried_unless_the_caller_wants_one_try(status, method):
    answers = [(status, "leader changed"), (status, "leader changed"), (200, {"done": True})]
    kube = Kube(lambda *_: answers.pop(0), sleep=lambda _: None)
    with pytest.raises(KubeError, match="leader changed"):
        kube.once().request(method, LEASES)
    assert kube.request(method, LEASES) == {"done": True}


def test_a_run_keeps_the_kubeconfig_that_it_started_with(tmp_path, monkeypatch):
    def kubeconfig(name, **user):
        return {
            "current-context": name,
            "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
            "clusters": [{"name": name, "cluster": {"server": f"https://{name}.test"}}],
            "users": [{"name": name, "user": user}],
        }

    first, second = tmp_path / "first", tmp_path / "second"
    first.write_text(json.dumps(kubeconfig("ours", **{"client-key": "keys/admin.key"})))
    second.write_text(json.dumps(kubeconfig("other")))
    monkeypatch.setenv("KUBECONFIG", f"{first}:{tmp_path / 'absent'}:{second}")
    monkeypatch.setattr("ansible.constants.DEFAULT_LOCAL_TMP", str(tmp_path))
    pinned(FileStore(), "", "")
    first.write_text(json.dumps(kubeconfig("switched")))
    kept = yaml.safe_load(Path(pinned(FileStore(), "", "")).read_text())
    assert kept["current-context"] == "ours"
    assert [entry["name"] for entry in kept["clusters"]] == ["ours", "other"]
    assert kept["users"][0]["user"] == {"client-key": str(tmp_path / "keys/admin.key")}
