"""Builders for the stand-ins' DaemonSets and Deployments."""

from .kinds import crd, manifest

MASTERS = {"masterselector": "dls-master-node"}
WORKERS = {"workerselector": "dls-worker-node"}
EVERY_TAINT = [{"operator": "Exists"}]
CONTROL_PLANE_TAINTS = [
    {"key": f"node-role.kubernetes.io/{role}", "operator": "Exists"} for role in ("control-plane", "master")
]
VOLCANO_CRDS = [crd("PodGroup"), crd("Queue")]


def sleeper(name, image):
    command = ["/bin/sh", "-c", "exec sleep 2147483647"]
    return {"name": name, "image": image, "imagePullPolicy": "IfNotPresent", "command": command}


def on_node(name, image, script, **env):
    """A container that runs pods/<script>.py in the node's mount namespace."""
    # The script cannot see the container's files, so it gets the termination log as descriptor 3.
    program = f"/usr/libexec/lab/python3 -u /opt/lab/cluster/pods/{script}.py"
    command = f"exec nsenter -t 1 -m -- {program} 3>/dev/termination-log"
    return sleeper(name, image) | {
        "command": ["/bin/sh", "-c", command],
        "env": [{"name": key, "value": value} for key, value in env.items()],
        "securityContext": {"privileged": True},
        "terminationMessagePolicy": "FallbackToLogsOnError",
    }


def pod_spec(container, init=None, **settings):
    containers = [container, init] if init else [container]
    return {
        "containers": [container],
        **({"initContainers": [init]} if init else {}),
        "hostPID": any("securityContext" in each for each in containers),
        "automountServiceAccountToken": False,
        # A sleep that is process 1 ignores SIGTERM.
        "terminationGracePeriodSeconds": 1,
        **settings,
    }


def _workload(kind, name, namespace, pod, labels, owner, **spec):
    labels = labels or {"app": name}
    spec |= {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}}
    return manifest(kind, name, namespace, labels, owner=owner, spec=spec)


def daemon_set(name, namespace, pod, labels=None, owner=None):
    all_at_once = {"rollingUpdate": {"maxUnavailable": "100%"}}
    pod = {"tolerations": EVERY_TAINT} | pod
    return _workload("DaemonSet", name, namespace, pod, labels, owner, updateStrategy=all_at_once)


def deployment(name, namespace, pod, labels=None, owner=None, replicas=1):
    pod = {"tolerations": CONTROL_PLANE_TAINTS} | pod
    return _workload("Deployment", name, namespace, pod, labels, owner, replicas=replicas)


def ensure_namespace(api, name):
    if not api.get("Namespace", name):
        api.apply(manifest("Namespace", name))
