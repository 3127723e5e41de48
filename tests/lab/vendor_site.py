"""The outside world, as a company sees it: a vendor's server and registry under a private CA, behind a proxy."""

import contextlib
import functools
import http.server
import json
import re
import ssl
import sys
from pathlib import Path

from . import mirror, pki, records, tools
from .network import CONTROL_ADDRESS
from .paths import ROOT, STATE, write
from .process import wait_for

# Nodes have no route to this address, so only the proxy can take them there.
OUTSIDE = "127.0.0.7"
URL, REGISTRY = f"https://{OUTSIDE}:8443", f"{OUTSIDE}:5000"
PROXY = f"http://{CONTROL_ADDRESS}:3128"
LOG, CUT = STATE / "logs/vendor.jsonl", STATE / "vendor-cut"


class Handler(http.server.SimpleHTTPRequestHandler):
    """It honours Range. While the file CUT exists, it drops a zip's connection at the half."""

    def do_GET(self):
        path, asked = Path(self.translate_path(self.path)), re.fullmatch(r"bytes=(\d+)-", self.headers["Range"] or "")
        if not path.is_file():
            return self.send_error(404)
        content, start = path.read_bytes(), int(asked[1]) if asked else 0
        with LOG.open("a") as log:
            log.write(json.dumps({"path": self.path, "start": start}) + "\n")
        self.send_response(206 if asked else 200)
        self.send_header("Content-Length", str(len(content) - start))
        self.end_headers()
        return self.wfile.write(content[start : len(content) // 2 if CUT.exists() and path.suffix == ".zip" else None])


def requests():
    return records.read_lines(LOG)


@contextlib.contextmanager
def _serving(lab, name, command, address):
    with (STATE / f"logs/{name}.log").open("a") as log:
        process = lab.popen(list(map(str, command)), cwd=ROOT, stdout=log)
    try:
        wait_for(name, lambda: lab.run(f"</dev/tcp/{address.rpartition('/')[2].replace(':', '/')}").returncode == 0, 20)
        yield
    finally:
        process.kill()
        process.wait()


def server(lab):
    """It serves what the lab's own mirror has."""
    return _serving(
        lab, "vendor", [sys.executable, "-m", __name__, *pki.issue("vendor", "vendor", "lab", OUTSIDE)], URL
    )


def proxy(lab):
    config = f'Port 3128\nListen {CONTROL_ADDRESS}\nMaxClients 50\nLogLevel Connect\nLogFile "{STATE}/logs/proxy.txt"\n'
    return _serving(lab, "proxy", [tools.server("tinyproxy"), "-d", "-c", write(STATE / "proxy.conf", config)], PROXY)


def registry(lab, address, **settings):
    name = address.replace(":", "-")
    certificate, key = pki.issue(f"registry-{name}", "registry", "lab", address.partition(":")[0])
    config = {
        "version": "0.1",
        "storage": {"filesystem": {"rootdirectory": str(STATE / f"registry-{name}")}},
        "http": {"addr": address, "tls": {"certificate": str(certificate), "key": str(key)}},
        **settings,
    }
    command = [tools.server("docker-registry"), "serve", write(STATE / f"registry-{name}.yml", json.dumps(config))]
    return _serving(lab, "registry", command, address)


if __name__ == "__main__":
    site = http.server.ThreadingHTTPServer((OUTSIDE, 8443), functools.partial(Handler, directory=mirror.FOLDER))
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(*sys.argv[1:])
    site.socket = context.wrap_socket(site.socket, server_side=True)
    site.serve_forever()
