"""One resource's endpoint of the kubelet's v1beta1 device-plugin API."""

import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
from wire import field, repeated

FOLDER = Path("/var/lib/kubelet/device-plugins")
KUBELET = FOLDER / "kubelet.sock"


def fingerprint(path):
    try:
        return path.stat().st_ino, path.stat().st_mtime_ns
    except FileNotFoundError:
        return None


class Endpoint:
    def __init__(self, resource, grant, healthy):
        """`grant` turns device ids into a container's response. `healthy` says of each device id whether it is."""
        self.resource, self.grant, self.healthy = resource, grant, healthy
        self.socket = FOLDER / f"{resource.partition('/')[2]}.sock"
        self.changed = threading.Condition()
        self.server = self.registration = None

    def report(self, healthy):
        with self.changed:
            self.healthy = healthy
            self.changed.notify_all()

    def list_and_watch(self, request, context):
        sent = None
        while context.is_active():
            with self.changed:
                self.changed.wait_for(lambda sent=sent: self.healthy != sent, timeout=5)
            if self.healthy != sent:
                sent = self.healthy
                yield b"".join(
                    field(1, field(1, name) + field(2, "Healthy" if well else "Unhealthy"))
                    for name, well in sent.items()
                )

    def allocate(self, request, context):
        return b"".join(
            field(1, self.grant([name.decode() for name in repeated(container)])) for container in repeated(request)
        )

    def keep_registered(self):
        """A starting kubelet removes every plugin's socket and makes its own anew."""
        kubelet = fingerprint(KUBELET)
        if not kubelet or self.registration == (kubelet, fingerprint(self.socket)):
            return
        self.serve()
        request = field(1, "v1beta1") + field(2, self.socket.name) + field(3, self.resource)
        with contextlib.suppress(grpc.RpcError), grpc.insecure_channel(f"unix://{KUBELET}") as channel:
            channel.unary_unary("/v1beta1.Registration/Register")(request, timeout=5)
            self.registration = (kubelet, fingerprint(self.socket))
            print(f"registered {self.resource}", flush=True)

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
