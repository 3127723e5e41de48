"""The users' workloads that a drain meets. Each one's pods have the label app=NAME."""

from tests import evidence

SCRATCH = [{"name": "scratch", "emptyDir": {}}]
# Keeps the driver's device open, as a program that uses a card does.
HOLD_CARD = "exec 3</dev/davinci_manager; trap exit TERM; sleep 3600 & wait"


def pods(lab, app):
    return lab.get("pods", f"--selector=app={app}")["items"]


def ready_uids(lab, app):
    return {
        pod["metadata"]["uid"]
        for pod in pods(lab, app)
        if "deletionTimestamp" not in pod["metadata"]
        and any((state["type"], state["status"]) == ("Ready", "True") for state in pod["status"].get("conditions", []))
    }


def pod_names(lab, app):
    return [pod["metadata"]["name"] for pod in pods(lab, app)]


def evictions(lab, app):
    return [
        entry
        for entry in lab.api_writes()
        if entry["subresource"] == "eviction"
        and entry["name"].startswith(app)
        and entry["code"] == 201
        and not entry["dry_run"]
        and not entry["dry_run"]
    ]


def on_one_of(*nodes):
    names = {"key": "kubernetes.io/hostname", "operator": "In", "values": [node.kube_name for node in nodes]}
    terms = {"nodeSelectorTerms": [{"matchExpressions": [names]}]}
    return {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}}


def one_on_each_node(app):
    term = {"labelSelector": {"matchLabels": {"app": app}}, "topologyKey": "kubernetes.io/hostname"}
    return {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}


def daemon_set(lab, name, spec, replicas=1):
    _create(lab, "apps/v1", "DaemonSet", name, spec, selector={"matchLabels": {"app": name}})
    evidence.eventually(lambda: len(ready_uids(lab, name)) == replicas)


def job_without_retries(lab, name, node):
    _create(lab, "batch/v1", "Job", name, evidence.pod_spec(node, restartPolicy="Never"), backoffLimit=0)
    evidence.eventually(lambda: ready_uids(lab, name))


def operators_pod(lab, name, node):
    """A pod whose controller is not one of Kubernetes' own. A ConfigMap stands for the operator's object."""
    uid = lab.kubectl("create", "configmap", name, "--output=jsonpath={.metadata.uid}")
    owner = {"apiVersion": "v1", "kind": "ConfigMap", "name": name, "uid": uid, "controller": True}
    metadata = {"name": name, "labels": {"app": name}, "ownerReferences": [owner]}
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": evidence.pod_spec(node)}
    lab.kubectl("create", "-f", "-", stdin=pod)
    evidence.eventually(lambda: ready_uids(lab, name))


def budget_without_room(lab, app):
    """For a workload that has one Ready pod."""
    lab.kubectl("create", "poddisruptionbudget", f"{app}-budget", f"--selector=app={app}", "--min-available=1")
    lab.kubectl("wait", f"poddisruptionbudget/{app}-budget", "--for=jsonpath={.status.currentHealthy}=1")
    assert lab.get("poddisruptionbudget", f"{app}-budget")["status"]["disruptionsAllowed"] == 0


def _create(lab, api_version, kind, name, pod_spec, **spec):
    template = {"metadata": {"labels": {"app": name}}, "spec": pod_spec}
    item = {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, "spec": {"template": template, **spec}}
    lab.kubectl("create", "-f", "-", stdin=item)
