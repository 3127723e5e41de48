import http.server
import json
import threading

import pytest
import urllib3

from plugins.plugin_utils.cluster.client import Kube, KubeError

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
    monkeypatch.setattr(urllib3.Retry, "get_backoff_time", lambda self: 0)
    kube = Kube(str(tmp_path / "config"))
    server.answered.clear()
    return kube


@pytest.mark.parametrize("method", ["GET", "POST", "PATCH", "DELETE"])
@pytest.mark.parametrize("refusals", [1, 4])
def test_a_server_that_has_not_loaded_its_rbac_rules_is_waited_for(server, kube, method, refusals):
    server.starting = refusals
    assert json.loads(kube.request(method, LEASES, {"spec": {}}))["message"] == "done"
    assert server.answered.count((method, LEASES, 200)) == 1


@pytest.mark.parametrize(("forbidden", "most_requests"), [([LEASES], 3), ([LEASES, "/readyz"], 9)])
def test_a_missing_right_is_still_named(server, kube, forbidden, most_requests):
    server.starting, server.forbidden = 0, forbidden
    with pytest.raises(KubeError, match=f"POST {LEASES}: forbidden") as caught:
        kube.create(LEASES, {"spec": {}})
    assert caught.value.status == 403
    assert len(server.answered) <= most_requests
