"""The Ascend device plugin: serves the kubelet's v1beta1 API for the chips that the loaded driver sees."""

import contextlib
import json
import os
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import node
from wire import field, repeated

FOLDER = Path("/var/lib/kubelet/device-plugins")
KUBELET = FOLDER / "kubelet.sock"
MANAGER = Path("/dev/davinci_manager")
# Starting `chips` every second would keep a core busy, so it runs when one of these changes.
CHIP_INPUTS = (node.FAULTS, node.HARDWARE, Path("/run/lab/modules"), Path("/dev"))
RECHECK_SECONDS = 30
POLL_SECONDS = 0.5


def fingerprint(path):
    try:
        return path.stat().st_ino, path.stat().st_mtime_ns
    except FileNotFoundError:
        return None


class Plugin:
    def __init__(self):
        self.family = {"910b": "Ascend910", "310p": "Ascend310P"}.get(node.chip())
        self.socket = FOLDER / f"{self.family}.sock"
        self.chips = []
        self.changed = threading.Condition()
        self.server = self.registration = self.inputs = self.manager = None

    def list_and_watch(self, request, context):
        sent = None
        while context.is_active():
            with self.changed:
                self.changed.wait_for(lambda sent=sent: self.chips != sent, timeout=5)
            if self.chips != sent:
                sent = self.chips
                yield b"".join(field(1, self.describe(chip)) for chip in sent)

    def describe(self, chip):
        return field(1, f"{self.family}-{chip['id']}") + field(2, "Healthy" if chip["healthy"] else "Unhealthy")

    def allocate(self, request, context):
        response = b""
        for container in repeated(request):
            ids = sorted(int(name.rpartition(b"-")[2]) for name in repeated(container))
            variable = field(1, "ASCEND_VISIBLE_DEVICES") + field(2, ",".join(map(str, ids)))
            response += field(1, field(1, variable))
        return response

    def refresh_chips(self):
        inputs = [*map(fingerprint, CHIP_INPUTS), time.monotonic() // RECHECK_SECONDS]
        if inputs == self.inputs:
            return
        self.inputs = inputs
        result = subprocess.run([node.HOST_STANDINS / "bin/chips"], capture_output=True, check=False)
        with self.changed:
            self.chips = json.loads(result.stdout) if result.returncode == 0 else []
            self.changed.notify_all()
        if not self.chips:
            print("waiting for the driver", flush=True)
        elif self.manager is None and MANAGER.exists():
            # The real plugin holds it too, which makes a driver installer find the device busy.
            self.manager = os.open(MANAGER, os.O_RDONLY)

    def keep_registered(self):
        """A starting kubelet removes every plugin's socket and makes its own anew."""
        kubelet = fingerprint(KUBELET)
        if not kubelet or self.registration == (kubelet, fingerprint(self.socket)):
            return
        self.serve()
        request = field(1, "v1beta1") + field(2, self.socket.name) + field(3, f"huawei.com/{self.family}")
        with contextlib.suppress(grpc.RpcError), grpc.insecure_channel(f"unix://{KUBELET}") as channel:
            channel.unary_unary("/v1beta1.Registration/Register")(request, timeout=5)
            self.registration = (kubelet, fingerprint(self.socket))
            print(f"registered huawei.com/{self.family}", flush=True)

    def serve(self):
        if self.server:
            self.server.stop(None).wait()
        self.socket.unlink(missing_ok=True)
        methods = {
            "GetDevicePluginOptions": grpc.unary_unary_rpc_method_handler(lambda request, context: b""),
            "ListAndWatch": grpc.unary_stream_rpc_method_handler(self.list_and_watch),
            "Allocate": grpc.unary_unary_rpc_method_handler(self.allocate),
        }
        handler = grpc.method_handlers_generic_handler("v1beta1.DevicePlugin", methods)
        self.server = grpc.server(ThreadPoolExecutor(4), [handler])
        self.server.add_insecure_port(f"unix://{self.socket}")
        self.server.start()


plugin = Plugin()
while True:
    plugin.refresh_chips()
    if plugin.chips:
        plugin.keep_registered()
    time.sleep(POLL_SECONDS)
