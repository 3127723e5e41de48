"""The lab's web server: vendor packages, and the apt and dnf repositories."""

import functools
import http.server
import json
import time

from .network import CONTROL_ADDRESS
from .paths import STATE

PORT = 8080
URL = f"http://{CONTROL_ADDRESS}:{PORT}"
FOLDER = STATE / "mirror"
LOG = STATE / "logs/mirror.jsonl"


class Handler(http.server.SimpleHTTPRequestHandler):
    def copyfile(self, source, outputfile):
        self.connection.sendfile(source)

    def log_request(self, code="-", size="-"):
        request = {"client": self.client_address[0], "method": self.command, "path": self.path, "status": int(code)}
        with LOG.open("a") as log:
            log.write(json.dumps({**request, "time": time.time()}) + "\n")


class Server(http.server.ThreadingHTTPServer):
    request_queue_size = 64


if __name__ == "__main__":
    Server((CONTROL_ADDRESS, PORT), functools.partial(Handler, directory=FOLDER)).serve_forever()
