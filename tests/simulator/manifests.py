"""Small manifests. The simulator and a real API server both take them."""

from .routes import RESOURCES

IMAGE = "registry.lab.test/pause:3.10"


def manifest(kind, name, namespace="default", labels=None, **sections):
    resource = RESOURCES[kind]
    metadata = {"name": name, "labels": labels or {}}
    if resource.namespaced:
        metadata["namespace"] = namespace
    return {"apiVersion": resource.api_version, "kind": kind, "metadata": metadata, **sections}


def pod_spec(limits=None, container=None, **fields):
    """`fields` are those of a PodSpec, such as nodeName or tolerations."""
    main = {"name": "main", "image": IMAGE, "resources": {"limits": limits} if limits else {}}
    return {"containers": [main | (container or {})], **fields}


def pod(name, namespace="default", labels=None, **spec):
    return manifest("Pod", name, namespace, labels or {"app": name}, spec=pod_spec(**spec))


def workload(kind, name, namespace="default", pod=None, **spec):
    """A Deployment, ReplicaSet, StatefulSet, DaemonSet or Job. Its pods have the label app=`name`."""
    template = {"metadata": {"labels": {"app": name}}, "spec": pod or pod_spec()}
    if kind == "Job":
        template["spec"] = {"restartPolicy": "Never"} | template["spec"]
    else:
        spec["selector"] = {"matchLabels": {"app": name}}
    return manifest(kind, name, namespace, {"app": name}, spec={"template": template, **spec})


def budget(name, namespace="default", app=None, **spec):
    """A PodDisruptionBudget over the pods with the label app=`app`, by default app=`name`."""
    selector = {"matchLabels": {"app": app or name}}
    return manifest("PodDisruptionBudget", name, namespace, spec={"selector": selector, **spec})


def path_of(item, collection=False):
    resource, metadata = RESOURCES[item["kind"]], item["metadata"]
    scope = f"/namespaces/{metadata['namespace']}" if resource.namespaced else ""
    path = f"{resource.prefix}{scope}/{resource.plural}"
    return path if collection else f"{path}/{metadata['name']}"
