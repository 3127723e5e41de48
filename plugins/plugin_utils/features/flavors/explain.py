"""Finds why a pod stays Pending, or a Deployment or a flavor gets no pod."""

from ...core.errors import InputError
from ...core.findings import Problem, listing
from ...core.names import Json
from ...kube.client import Kube
from ...kube.nodes import read_nodes
from ...kube.pods import Pod
from . import catalog, objects, placement, workload
from .read import read_usage
from .settings import FlavorSettings


def cause(kube: Kube, settings: FlavorSettings) -> Problem | None:
    namespace, name = settings.explain.split("/")
    if pod := kube.get(f"/api/v1/namespaces/{namespace}/pods/{name}"):
        return _for_pod(kube, Pod.of(pod), pod["spec"])
    if deployment := kube.get(f"/apis/apps/v1/namespaces/{namespace}/deployments/{name}"):
        return _for_deployment(kube, namespace, deployment)
    config_map = kube.get(objects.path_of("ConfigMap", settings.flavors_namespace, objects.CATALOG))
    entry = catalog.from_config_map(config_map).get(name)
    if not entry:
        raise InputError(f"npu_explain: there is no pod, Deployment or flavor {name} for the namespace {namespace}")
    if isinstance(entry, Problem):
        return entry
    if namespace not in entry.tenants:
        found = f"{name} is offered to {listing(entry.tenants)}"
        return Problem("scope", found, f"{namespace} among its tenants", "add it")
    return _for_a_new_pod(kube, namespace, workload.pod_spec(entry))


def _for_pod(kube: Kube, pod: Pod, spec: Json) -> Problem | None:
    if pod.node:
        waiting = Problem("starting", pod.describe(), "its containers to start", "see its events; it has its Node")
        return waiting if pod.phase == "Pending" else None
    unclaimed = Problem("scheduler", pod.describe(), "a Node, and one has room", f"check {spec['schedulerName']}")
    return _obstacle(kube, spec) or unclaimed


def _for_deployment(kube: Kube, namespace: str, deployment: Json) -> Problem | None:
    status, wanted = deployment.get("status", {}), deployment["spec"]["replicas"]
    if status.get("readyReplicas", 0) >= wanted:
        return None
    spec = deployment["spec"]["template"]["spec"]
    return _for_a_new_pod(kube, namespace, spec) if status.get("replicas", 0) < wanted else _obstacle(kube, spec)


def _for_a_new_pod(kube: Kube, namespace: str, spec: Json) -> Problem | None:
    """A quota keeps a pod from being made at all, so it is never the reason for one that exists."""
    quotas = kube.items(objects.path_of("ResourceQuota", namespace))
    return placement.over_quota(spec, quotas) or _obstacle(kube, spec)


def _obstacle(kube: Kube, spec: Json) -> Problem | None:
    return placement.obstacle(spec, list(read_nodes(kube).values()), read_usage(kube))
