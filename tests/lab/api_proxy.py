"""A second address for the lab's API server. It records each request, and can fail some as etcd does."""

import argparse
import contextlib
import http.client
import http.server
import json
import ssl
import sys
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from . import control_plane, pki, records
from .paths import ROOT

LEADER_CHANGED = {
    "kind": "Status",
    "apiVersion": "v1",
    "status": "Failure",
    "message": "etcdserver: leader changed",
    "code": 500,
}


@dataclass(frozen=True)
class Proxy:
    url: str
    log: Path

    def requests(self):
        return records.read_lines(self.log)


@contextlib.contextmanager
def running(lab, folder, fail_while_verifying=False):
    log = folder / "requests.jsonl"
    options = ["--fail-while-verifying"] if fail_while_verifying else []
    with lab.popen([sys.executable, "-m", __name__, log, *options], cwd=ROOT, stderr=None) as process:
        try:
            yield Proxy(process.stdout.readline().strip(), log)
        finally:
            process.kill()


class Server(http.server.ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, log, fail_while_verifying):
        super().__init__(("127.0.0.1", 0), Handler)
        self.log, self.fail_while_verifying = log, fail_while_verifying
        self.failed = set()
        self.tls = ssl.create_default_context(cafile=pki.CA)
        self.tls.load_cert_chain(pki.PKI / "kubeconfig.crt", pki.PKI / "kubeconfig.key")

    def should_fail(self, method, target):
        """From the creation of the first pod on, each different request about a pod or a Node fails once."""
        url = urlsplit(target)
        if not self.fail_while_verifying or (method, url.path) in self.failed:
            return False
        creates_pod = method == "POST" and url.path.endswith("/pods") and "dryRun" not in url.query
        about_pod_or_node = "/pods" in url.path or "/nodes" in url.path
        if creates_pod or (self.failed and about_pod_or_node):
            self.failed.add((method, url.path))
            return True
        return False


class Handler(http.server.BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        fails = self.server.should_fail(self.command, self.path)
        with self.server.log.open("a") as log:
            log.write(json.dumps({"method": self.command, "path": urlsplit(self.path).path, "failed": fails}) + "\n")
        if fails:
            self.start_answer(500, "application/json")
            self.wfile.write(json.dumps(LEADER_CHANGED).encode())
        else:
            self.forward(body)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer

    def forward(self, body):
        headers = {
            name: self.headers[name] for name in ("Accept", "Content-Type", "User-Agent") if name in self.headers
        }
        connection = http.client.HTTPSConnection(urlsplit(control_plane.SERVER).netloc, context=self.server.tls)
        with contextlib.closing(connection):
            connection.request(self.command, self.path, body, headers)
            response = connection.getresponse()
            self.start_answer(response.status, response.getheader("Content-Type", "text/plain"))
            # Piece by piece, so that a watch works.
            while piece := response.read1():
                self.wfile.write(piece)

    def start_answer(self, status, content_type):
        self.send_response_only(status)
        self.send_header("Content-Type", content_type)
        self.end_headers()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path)
    parser.add_argument("--fail-while-verifying", action="store_true")
    server = Server(**vars(parser.parse_args()))
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
