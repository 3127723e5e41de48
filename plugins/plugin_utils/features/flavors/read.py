"""Reads the cluster for flavors."""

from __future__ import annotations

from collections import defaultdict

from ..cluster.client import Kube
from ..cluster.read import RUNTIME_CLASS, UNFINISHED, read_nodes
from ..cluster.state import query
from . import objects
from .placement import Usage
from .plan import Site


def read_site(kube: Kube) -> Site:
    published = (
        {**item, "apiVersion": version, "kind": kind}
        for kind, (version, __) in objects.KINDS.items()
        for item in kube.items(objects.path_of(kind), labelSelector=objects.MARK)
    )
    return Site(
        nodes=list(read_nodes(kube).values()),
        namespaces=set(query("[].metadata.name", kube.items("/api/v1/namespaces"))),
        published={objects.identity(item): item for item in published},
        has_runtime_class=bool(kube.get(RUNTIME_CLASS)),
        queues={
            name
            for name, version in (("kueue", objects.KUEUE), ("volcano", objects.VOLCANO))
            if kube.get(f"/apis/{version}")
        },
    )


def read_usage(kube: Kube) -> dict[str, Usage]:
    usage: dict[str, Usage] = defaultdict(Usage)
    for pod in kube.stream("/api/v1/pods", fieldSelector=f"{UNFINISHED},spec.nodeName!="):
        usage[pod["spec"]["nodeName"]].add(pod)
    return usage
