"""One network namespace for the control side and one for each node, joined by a bridge. None has a route out."""

from .paths import RUN
from .process import call

NAMESPACES = RUN / "net"
CONTROL = "control"


def address(number):
    return f"10.77.0.{number}"


CONTROL_ADDRESS = address(1)


def inside(*command, namespace=CONTROL):
    return ["nsenter", f"--net={NAMESPACES / namespace}", "--", *map(str, command)]


def create_control():
    _create(CONTROL)
    _ip(CONTROL, "link add lab type bridge", f"address add {CONTROL_ADDRESS}/24 dev lab", "link set lab up")
    # A bridge otherwise takes its lowest port's address, and a node that joins later would stale the others' ARP.
    _ip(CONTROL, "link set lab address 02:00:00:00:00:01")


def attach(name, node_address, pods):
    _create(name)
    port = f"to-{name}"
    _ip(CONTROL, f"link add {port} type veth peer eth0 netns {NAMESPACES / name}", f"link set {port} master lab up")
    # So that Prometheus reaches the pods.
    _ip(CONTROL, f"route add {pods} via {node_address}")
    _ip(name, f"address add {node_address}/24 dev eth0", "link set eth0 up")


def _create(name):
    NAMESPACES.mkdir(exist_ok=True)
    (NAMESPACES / name).touch()
    call("unshare", f"--net={NAMESPACES / name}", "ip", "link", "set", "lo", "up")


def _ip(namespace, *commands):
    call(*inside("ip", "-batch", "-", namespace=namespace), stdin="\n".join(commands) + "\n")
