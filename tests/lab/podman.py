"""Podman with a store of its own, so that the lab and the machine's containers never see each other."""

from .network import inside
from .paths import NAME, RUN, write

HOME = RUN / "podman"
CGROUP = NAME


def configure():
    write(
        HOME / "containers.conf",
        f"""
[containers]
log_driver = "k8s-file"
[network]
network_backend = "cni"
network_config_dir = "{HOME}/networks"
[engine]
cgroup_manager = "cgroupfs"
events_logger = "none"
lock_type = "file"
runtime = "runc"
tmp_dir = "{HOME}/tmp"
[engine.runtimes]
runc = ["{HOME}/runc"]
""",
    )
    write(HOME / "runc", f'#!/bin/sh\nPATH=$PATH:/usr/sbin:/usr/bin exec runc --root {HOME}/runtime "$@"\n', 0o755)


def id_file(name):
    return HOME / f"{name}.id"


def on_node(name, *command, tty=False):
    """The command line that runs a command on a node. `podman exec` is slower, and can hang if the node reboots."""
    return inside(HOME / "runc", "exec", f"--tty={str(tty).lower()}", id_file(name).read_text(), *command)


def podman(*arguments):
    """The command line. It runs in the control namespace, where teardown finds the monitors that podman leaves."""
    store = [f"--root={HOME}/store", f"--runroot={HOME}/run", "--storage-driver=vfs"]
    return inside("env", f"CONTAINERS_CONF={HOME}/containers.conf", "podman", *store, *arguments)
