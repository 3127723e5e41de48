"""Moves a node's engine to where other installers put it."""

import shutil

from . import newer_engines
from .paths import write

KUBE_SOCKET = "/run/kube-containerd/containerd.sock"
KUBE_CONFIG = "/var/snap/kube/args/containerd.toml"
K3S_DATA = "/data/k3s"
K3S_CONFIG = f"{K3S_DATA}/agent/etc/containerd/config.toml"
DOCKER_CONFIG = "/opt/moby/daemon.json"
DOCKER = "/opt/moby/docker --host unix:///run/moby.sock"

# It knows as much of Go's templates as the product writes.
K3S = f"""#!/bin/sh
cd {K3S_DATA}/agent/etc/containerd
cp {K3S_DATA}/base.toml config.toml
if [ -e config.toml.tmpl ]; then
    sed -e '/template "base"/d' -e 's/{{{{ .SystemdCgroup }}}}/false/' config.toml.tmpl >> config.toml
fi
{K3S_DATA}/bin/containerd -c {K3S_CONFIG} -a /run/k3s/containerd/containerd.sock --state /run/k3s/containerd &
trap 'kill $!; wait' TERM
wait
"""


def _unit(node, name, *lines):
    text = "\n".join(
        ["[Service]", "Delegate=yes", "KillMode=process", *lines, "[Install]", "WantedBy=multi-user.target"]
    )
    write(node.root / f"etc/systemd/system/{name}.service", text + "\n")
    node.sh(f"systemctl daemon-reload; systemctl enable {name}; systemctl restart {name}")


def _move_kubelet(node, socket):
    node.sh(
        f"sed -i 's|$| --container-runtime-endpoint=unix://{socket}|' /etc/default/kubelet; systemctl start kubelet"
    )


def second_containerd(node):
    """As under MicroK8s, the kubelet's has a file that is made at each start. The usual one stays, as Docker's."""
    node.sh(
        f"""set -e
        systemctl stop kubelet containerd
        install -D /etc/containerd/config.toml {KUBE_CONFIG}.template
        install -D -t /opt/kube /usr/bin/containerd /usr/bin/ctr
        printf 'root = "/var/lib/docker/containerd"\\ndisabled_plugins = ["cri"]\\n' > /etc/containerd/config.toml
        systemctl start containerd"""
    )
    flags = f"--config={KUBE_CONFIG} --state /run/kube-containerd --address {KUBE_SOCKET}"
    generate = f"ExecStartPre=/bin/cp {KUBE_CONFIG}.template {KUBE_CONFIG}"
    _unit(node, "kube-engine", "Type=notify", generate, f"ExecStart=/opt/kube/containerd {flags}")
    _move_kubelet(node, KUBE_SOCKET)


def stop_generating(node):
    node.sh(
        "sed -i /^ExecStartPre/d /etc/systemd/system/kube-engine.service; "
        "systemctl daemon-reload; systemctl restart kube-engine"
    )


def k3s(node):
    """A script in k3s's place renders the file and starts containerd, in a data folder of the user's choice."""
    write(node.root / "usr/local/bin/k3s", K3S, 0o755)
    node.sh(
        f"""set -e
        systemctl stop kubelet; systemctl disable --now containerd
        mkdir -p {K3S_DATA}/agent/etc/containerd {K3S_DATA}/bin
        sed '/default_runtime_name/d' /etc/containerd/config.toml > {K3S_DATA}/base.toml
        mv /usr/bin/containerd /usr/bin/ctr {K3S_DATA}/bin"""
    )
    _unit(node, "k3s-edge", "ExecStart=/usr/local/bin/k3s agent")
    _move_kubelet(node, "/run/k3s/containerd/containerd.sock")


def static_docker(node):
    """A later Docker, with a folder, a unit and a socket of the user's own. Its unit cannot reload it."""
    node.sh(
        "set -e; systemctl disable --now docker.service docker.socket; mkdir /opt/moby; "
        "rm /usr/sbin/dockerd; mv /usr/bin/docker /etc/docker/daemon.json /opt/moby"
    )
    shutil.copy(newer_engines.dockerd(), node.root / "opt/moby")
    start = f"ExecStart=/opt/moby/dockerd --config-file {DOCKER_CONFIG} -H unix:///run/moby.sock"
    _unit(node, "moby", "Type=notify", start)
