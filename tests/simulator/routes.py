"""The resources that the API server has, and their paths."""

import re
from functools import lru_cache
from typing import NamedTuple

from .errors import ApiError


class Resource(NamedTuple):
    kind: str
    plural: str
    api_version: str
    namespaced: bool = True
    # The status of a new object, where the resource has one.
    status: dict | None = None
    has_generation: bool = False

    @property
    def prefix(self):
        return "/api/v1" if self.api_version == "v1" else f"/apis/{self.api_version}"


_BUDGET_STATUS = {"disruptionsAllowed": 0, "currentHealthy": 0, "desiredHealthy": 0, "expectedPods": 0}
RESOURCES = {
    resource.kind: resource
    for resource in (
        Resource("Node", "nodes", "v1", namespaced=False, status={}),
        Resource("Namespace", "namespaces", "v1", namespaced=False, status={"phase": "Active"}),
        Resource("Pod", "pods", "v1", status={"phase": "Pending"}, has_generation=True),
        Resource("Event", "events", "v1"),
        Resource("ConfigMap", "configmaps", "v1"),
        Resource("Lease", "leases", "coordination.k8s.io/v1"),
        Resource("PodDisruptionBudget", "poddisruptionbudgets", "policy/v1", True, _BUDGET_STATUS, True),
        Resource("DaemonSet", "daemonsets", "apps/v1", status={}, has_generation=True),
        Resource("Deployment", "deployments", "apps/v1", status={}, has_generation=True),
        Resource("ReplicaSet", "replicasets", "apps/v1", status={}, has_generation=True),
        Resource("StatefulSet", "statefulsets", "apps/v1", status={}, has_generation=True),
        Resource("Job", "jobs", "batch/v1", status={}, has_generation=True),
        Resource("SelfSubjectAccessReview", "selfsubjectaccessreviews", "authorization.k8s.io/v1", namespaced=False),
    )
}
_BY_PATH = {(resource.prefix, resource.plural): resource for resource in RESOURCES.values()}
_PATH = re.compile(r"(/api/v1|/apis/[^/]+/[^/]+)(?:/namespaces/([^/]+))?/([^/]+)(?:/([^/]+))?(?:/([^/]+))?/?")


class Route(NamedTuple):
    resource: Resource
    namespace: str | None
    name: str | None
    subresource: str | None
    key: str | None


@lru_cache(maxsize=16384)
def route_of(path):
    if match := _PATH.fullmatch(path):
        prefix, namespace, plural, name, subresource = match.groups()
        resource = _BY_PATH.get((prefix, plural))
        lists_all_namespaces = not namespace and not name
        if resource and (resource.namespaced == bool(namespace) or lists_all_namespaces):
            return Route(resource, namespace, name, subresource, f"{namespace}/{name}" if namespace else name)
    raise ApiError(404, "the server could not find the requested resource")


def _discovery():
    documents = {"/readyz": "ok", "/api": {"kind": "APIVersions", "versions": ["v1"]}}
    groups = {}
    for resource in RESOURCES.values():
        empty = {"kind": "APIResourceList", "groupVersion": resource.api_version, "resources": []}
        entry = {"name": resource.plural, "kind": resource.kind, "namespaced": resource.namespaced}
        documents.setdefault(resource.prefix, empty)["resources"].append(entry)
        if group := resource.api_version.rpartition("/")[0]:
            version = {"groupVersion": resource.api_version, "version": "v1"}
            groups[group] = {"name": group, "versions": [version], "preferredVersion": version}
    return documents | {"/apis": {"kind": "APIGroupList", "apiVersion": "v1", "groups": list(groups.values())}}


FIXED_ANSWERS = _discovery()
