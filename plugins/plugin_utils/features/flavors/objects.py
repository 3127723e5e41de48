"""The Kubernetes objects that publish the flavors, and how they differ from those that exist."""

from contextlib import suppress
from decimal import Decimal
from typing import Any

from ...core.names import OURS, PREFIX, Json, digest
from ...kube.nodes import Node
from ...kube.quantity import quantity
from ...kube.workloads import REVISION
from . import catalog, workload
from .catalog import Entries, Offer
from .limits import Tenant
from .settings import FlavorSettings

CATALOG = "npuops-flavors"
MARK = PREFIX + "flavors"
KUEUE, VOLCANO = "kueue.x-k8s.io/v1beta2", "scheduling.volcano.sh/v1beta1"
QUEUE_APIS = {"kueue": KUEUE, "volcano": VOLCANO}
# Each kind that we publish: its apiVersion, and its name in a URL.
KINDS = {
    "ConfigMap": ("v1", "configmaps"),
    "PodTemplate": ("v1", "podtemplates"),
    "ResourceQuota": ("v1", "resourcequotas"),
    "ResourceFlavor": (KUEUE, "resourceflavors"),
    "ClusterQueue": (KUEUE, "clusterqueues"),
    "LocalQueue": (KUEUE, "localqueues"),
    "Queue": (VOLCANO, "queues"),
}
type Identity = tuple[str, str, str]


def identity(item: Json) -> Identity:
    return item["kind"], item["metadata"].get("namespace", ""), item["metadata"]["name"]


def path_of(kind: str, namespace: str = "", name: str = "") -> str:
    version, plural = KINDS[kind]
    root = "/api/v1" if version == "v1" else f"/apis/{version}"
    return "/".join(filter(None, (root, namespace and f"namespaces/{namespace}", plural, name)))


def _object(kind: str, namespace: str, name: str, **content: Any) -> Json:
    marks = {"labels": {**OURS, MARK: "true"}, "annotations": {REVISION: digest(content)}}
    return {
        "apiVersion": KINDS[kind][0],
        "kind": kind,
        "metadata": {"name": name, **({"namespace": namespace} if namespace else {}), **marks},
        **content,
    }


def wanted(
    entries: Entries, tenants: dict[str, Tenant], settings: FlavorSettings, image: str, nodes: list[Node]
) -> list[Json]:
    queues = settings.flavors_queues
    uses_kueue = queues == "kueue" and any(tenant.flavors for tenant in tenants.values())
    objects = [_object("ResourceFlavor", "", workload.QUEUE, spec={})] if uses_kueue else []
    for name, tenant in tenants.items():
        if tenant.hard:
            objects.append(_object("ResourceQuota", name, CATALOG, spec={"hard": tenant.hard}))
        if tenant.flavors and queues == "kueue":
            objects += _kueue(name, tenant.flavors, tenant.limits, nodes)
        elif tenant.flavors and queues == "volcano":
            spec = {"weight": 1, **({"capability": tenant.cards} if tenant.cards else {})}
            objects.append(_object("Queue", "", workload.queue_of(name), spec=spec))
        objects += [
            _object("PodTemplate", name, item.name, template=workload.pod_template(item, name, {"image": image}))
            for item in tenant.flavors
        ]
    # Last, as it also records which flavors have been validated.
    if entries:
        objects.append(_object("ConfigMap", settings.flavors_namespace, CATALOG, data=catalog.as_data(entries)))
    return objects


def has_our_name(item: Json, tenants: set[str]) -> bool:
    """A copy keeps our labels, so they alone do not make an object ours."""
    kind, __, name = identity(item)
    if kind == "PodTemplate":
        return (workload.FLAVOR_LABEL, name) in item["template"].get("metadata", {}).get("labels", {}).items()
    if kind in ("ClusterQueue", "Queue"):
        return name in map(workload.queue_of, tenants)
    return name == (CATALOG if kind in ("ConfigMap", "ResourceQuota") else workload.QUEUE)


def _kueue(tenant: str, flavors: list[Offer], limits: dict[str, int], nodes: list[Node]) -> list[Json]:
    """Kueue admits only what a queue covers, so a resource without a quota gets all that the cluster has."""
    keys = sorted({key for flavor in flavors for key in flavor.resources})
    everything = {key: int(sum((quantity(node.allocatable.get(key, 0)) for node in nodes), Decimal())) for key in keys}
    quotas = [{"name": key, "nominalQuota": str(limits.get(key, everything[key] or 2**20))} for key in keys]
    queue = {
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": tenant}},
        "resourceGroups": [{"coveredResources": keys, "flavors": [{"name": workload.QUEUE, "resources": quotas}]}],
    }
    name = workload.queue_of(tenant)
    return [
        _object("ClusterQueue", "", name, spec=queue),
        _object("LocalQueue", tenant, workload.QUEUE, spec={"clusterQueue": name}),
    ]


def holds(actual: Any, expected: Any) -> bool:
    """Whether an object has all that we wrote. The API server adds defaults, and respells quantities."""
    if isinstance(expected, dict):
        return all(holds((actual or {}).get(key), value) for key, value in expected.items())
    if isinstance(expected, list):
        return len(actual or []) == len(expected) and all(map(holds, actual or [], expected, strict=True))
    with suppress(ValueError):
        return bool(actual == expected or (actual is not None and quantity(actual) == quantity(expected)))
    return False
