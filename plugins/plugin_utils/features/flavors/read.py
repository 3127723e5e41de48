"""Reads the cluster for flavors."""

from collections import defaultdict
from dataclasses import dataclass, field

from ...core.names import Json
from ...kube.client import Kube
from ...kube.cluster import read_namespaces
from ...kube.nodes import Node, read_nodes
from ...kube.ownership import why_it_stays
from ...kube.pods import PODS, UNFINISHED, Pod
from ...vendors.registry import vendors
from . import catalog, objects
from .catalog import Entries
from .objects import Identity
from .placement import Usage

RUNTIME_CLASSES = "/apis/node.k8s.io/v1/runtimeclasses"


@dataclass(frozen=True)
class Site:
    """The cluster, as far as flavors go."""

    nodes: list[Node]
    namespaces: set[str]
    # The objects that we published before.
    published: dict[Identity, Json] = field(default_factory=dict)
    # Those of the vendors' RuntimeClasses that it has.
    runtime_classes: set[str] = field(default_factory=set)
    # The queue kinds that it serves.
    queues: set[str] = field(default_factory=set)

    @property
    def quotas(self) -> dict[str, dict[str, str]]:
        """The limits in our ResourceQuota, by namespace."""
        return {
            namespace: item["spec"].get("hard", {})
            for (kind, namespace, name), item in self.published.items()
            if (kind, name) == ("ResourceQuota", objects.CATALOG)
        }

    @property
    def catalog(self) -> Entries:
        found = (item for key, item in self.published.items() if key[0] == "ConfigMap")
        return catalog.from_config_map(min(found, key=why_it_stays, default={}))


def read_site(kube: Kube) -> Site:
    labelled = [
        {**item, "apiVersion": version, "kind": kind}
        for kind, (version, __) in objects.KINDS.items()
        for item in kube.items(objects.path_of(kind), labelSelector=objects.MARK)
    ]
    namespaces = set(read_namespaces(kube))
    # A tenant's queue outlasts its namespace.
    catalogs = (item for item in labelled if item["kind"] == "ConfigMap" and not why_it_stays(item))
    offers = (offer for item in catalogs for offer in catalog.offers(catalog.from_config_map(item)))
    tenants = namespaces.union(*(offer.tenants for offer in offers))
    runtime_classes = {vendor.flavor_rules.runtime_class for vendor in vendors()} - {""}
    return Site(
        nodes=list(read_nodes(kube).values()),
        namespaces=namespaces,
        published={objects.identity(item): item for item in labelled if objects.has_our_name(item, tenants)},
        runtime_classes={name for name in runtime_classes if kube.get(f"{RUNTIME_CLASSES}/{name}")},
        queues={name for name, version in objects.QUEUE_APIS.items() if kube.get(f"/apis/{version}")},
    )


def read_usage(kube: Kube) -> dict[str, Usage]:
    usage: dict[str, Usage] = defaultdict(Usage)
    for pod in map(Pod.of, kube.stream(PODS, fieldSelector=f"{UNFINISHED},spec.nodeName!=")):
        usage[pod.node].add(pod)
    return usage
