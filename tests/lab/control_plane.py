"""etcd, the API server, the controller manager and the scheduler, as processes in the control namespace."""

import base64
import contextlib
import json
import os
import signal
import sys
import time
from pathlib import Path

from . import pki
from .network import CONTROL_ADDRESS, inside
from .paths import STATE, write
from .process import LabError, call, daemon, wait_for

SERVER = f"https://{CONTROL_ADDRESS}:6443"
BIN = STATE / "bin"
KUBECONFIG = STATE / "kubeconfig"
AUDIT_LOG = STATE / "logs/audit.jsonl"
STANDIN_STATE = STATE / "cluster"
STANDIN_USER = "system:lab-controllers"
AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["RequestReceived"],
    "rules": [
        {"level": "None", "resources": [{"group": "coordination.k8s.io"}], "namespaces": ["kube-node-lease"]},
        {"level": "Metadata", "verbs": ["create", "update", "patch", "delete", "deletecollection"]},
        {"level": "Metadata", "userGroups": ["system:serviceaccounts:npuops"]},
    ],
}
CONTROLLERS = [
    "clusterrole-aggregation",
    "daemonset",
    "deployment",
    "disruption",
    "endpointslice",
    "garbagecollector",
    "job",
    "namespace",
    "nodelifecycle",
    "podgc",
    "replicaset",
    "resourcequota",
    "root-ca-cert-publisher",
    "serviceaccount",
    "serviceaccount-token",
    "statefulset",
    "taint-eviction-controller",
    "ttl-after-finished",
]


def kubeconfig(certificate, key):
    def data(path):
        return base64.b64encode(path.read_bytes()).decode()

    cluster = {"server": SERVER, "certificate-authority-data": data(pki.CA)}
    user = {"client-certificate-data": data(certificate), "client-key-data": data(key)}
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "lab", "cluster": cluster}],
        "users": [{"name": "lab", "user": user}],
        "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": "lab"}}],
        "current-context": "lab",
    }
    return json.dumps(config, indent=2)


def kubectl(*arguments, stdin=None, check=True):
    options = [f"--kubeconfig={KUBECONFIG}", f"--cache-dir={STATE / 'cache'}"]
    return call(*inside(BIN / "kubectl", *options, *arguments), stdin=stdin, check=check)


def start_api_server():
    _administrator("admin", KUBECONFIG)
    certificate, key = pki.issue("apiserver", "system:apiserver", "system:masters", CONTROL_ADDRESS)
    _start("etcd", f"--data-dir={STATE / 'etcd'}", "--unsafe-no-fsync", "--election-timeout=500", "--log-level=warn")
    _start(
        "kube-apiserver",
        "--etcd-servers=http://127.0.0.1:2379",
        f"--advertise-address={CONTROL_ADDRESS}",
        "--service-cluster-ip-range=10.96.0.0/16",
        f"--tls-cert-file={certificate}",
        f"--tls-private-key-file={key}",
        f"--client-ca-file={pki.CA}",
        "--authorization-mode=Node,RBAC",
        "--allow-privileged",
        f"--service-account-issuer={SERVER}",
        f"--service-account-key-file={key}",
        f"--service-account-signing-key-file={key}",
        f"--kubelet-certificate-authority={pki.CA}",
        f"--kubelet-client-certificate={certificate}",
        f"--kubelet-client-key={key}",
        "--kubelet-preferred-address-types=InternalIP",
        f"--audit-policy-file={write(STATE / 'audit-policy.json', json.dumps(AUDIT_POLICY))}",
        f"--audit-log-path={AUDIT_LOG}",
        "--enable-priority-and-fairness=false",
    )


def _kill(mark):
    """Kill the lab's program that has this argument, which names a file of the lab's, and return its arguments."""
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            arguments = (process / "cmdline").read_text().split("\0")[1:-1]
            if mark in arguments:
                os.kill(int(process.name), signal.SIGKILL)
                return arguments
    raise LabError(f"No program of the lab runs with {mark}.")


def stop_controllers():
    for mark in (
        f"--kubeconfig={pki.PKI}/controller-manager.conf",
        f"--kubeconfig={pki.PKI}/scheduler.conf",
        f"{pki.PKI}/standins.conf",
    ):
        _kill(mark)


def restart_api_server():
    arguments = _kill(f"--audit-log-path={AUDIT_LOG}")
    time.sleep(1)
    _start("kube-apiserver", *arguments)
    _wait_for_api_server()


def _wait_for_api_server():
    wait_for("the API server", lambda: kubectl("get", "--raw=/readyz", check=False) == "ok", interval=0.4)


def start_controllers(platform):
    _wait_for_api_server()
    common = ["--leader-elect=false", "--secure-port=0", "--kube-api-qps=200", "--kube-api-burst=400"]
    _start(
        "kube-controller-manager",
        *common,
        f"--kubeconfig={_administrator('system:kube-controller-manager', pki.PKI / 'controller-manager.conf')}",
        f"--controllers={','.join(CONTROLLERS)}",
        f"--root-ca-file={pki.CA}",
        f"--service-account-private-key-file={pki.PKI / 'apiserver.key'}",
        "--node-monitor-period=1s",
    )
    scheduler = _administrator("system:kube-scheduler", pki.PKI / "scheduler.conf")
    _start("kube-scheduler", *common, f"--kubeconfig={scheduler}")
    STANDIN_STATE.mkdir()
    standins = _administrator(STANDIN_USER, pki.PKI / "standins.conf")
    options = ["--kubeconfig", standins, "--state", STANDIN_STATE, "--platform", platform]
    daemon("standins", inside(sys.executable, "-m", "tests.lab.standins.cluster", *options))


def wait_for_controllers():
    wait_for("the stand-in controllers", (STANDIN_STATE / "ready").exists)
    wait_for("the default service account", lambda: kubectl("get", "serviceaccount/default", check=False))


def wait_for_nodes(names):
    def schedulable():
        ready = {
            node["metadata"]["name"]
            for node in json.loads(kubectl("get", "nodes", "--output=json"))["items"]
            if any(state["type"] == "Ready" and state["status"] == "True" for state in node["status"]["conditions"])
            and not node["spec"].get("taints")
        }
        return ready >= set(names)

    wait_for(f"the Nodes {', '.join(names)} to be ready", schedulable, interval=0.4)


def _administrator(user, path):
    """Each client has its own name, so that the audit log tells them apart."""
    return write(path, kubeconfig(*pki.issue(path.stem, user, "system:masters", CONTROL_ADDRESS)), 0o600)


def _start(program, *options):
    # Go's default collects garbage so often that an idle lab keeps a quarter of a core busy.
    daemon(program, inside(BIN / program, *options), os.environ | {"GOGC": "300"})
