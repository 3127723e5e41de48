"""One reading of the cluster, in a number of requests that does not grow with the fleet, paging aside."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from ..core import typed
from ..core.findings import Problem
from ..core.names import Json, is_ours
from ..core.typed import ByType
from . import ownership
from .budgets import DisruptionBudget
from .client import Kube
from .nodes import Node
from .pods import Pod
from .workloads import Workload


@dataclass(frozen=True)
class Reference:
    """An object, as much of it as telling whose it is and removing it takes."""

    api_version: str
    kind: str
    name: str
    namespace: str = ""
    ours: bool = False
    editors: tuple[str, ...] = ()

    @classmethod
    def of(cls, api_version: str, kind: str, item: Json) -> Reference:
        metadata = item["metadata"]
        ours = is_ours(metadata.get("labels", {})) and not ownership.is_copy(item)
        return cls(api_version, kind, metadata["name"], metadata.get("namespace", ""), ours, ownership.editors(item))

    @property
    def removable(self) -> bool:
        return self.ours and not self.editors

    def definition(self) -> Json:
        metadata = {"name": self.name} | ({"namespace": self.namespace} if self.namespace else {})
        return {"apiVersion": self.api_version, "kind": self.kind, "metadata": metadata}


@dataclass(frozen=True)
class Namespace:
    labels: dict[str, str] = field(default_factory=dict)
    annotations: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Api:
    version: str
    plural: str


@dataclass(frozen=True)
class Rehearsed:
    """What the cluster said to a draft of the plan."""

    # The vendors' DaemonSets, as they will be once the cluster's steps are done.
    daemons: list[Workload] = field(default_factory=list)
    # By Node.
    refusals: dict[str, list[Problem]] = field(default_factory=dict)
    untried: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Cluster:
    nodes: dict[str, Node] = field(default_factory=dict)
    # By kind, those of the API groups that a vendor or a feature asks for.
    apis: dict[str, Api] = field(default_factory=dict)
    namespaces: dict[str, Namespace] = field(default_factory=dict)
    workloads: list[Workload] = field(default_factory=list)
    missing_pull_secrets: list[str] = field(default_factory=list)
    # Read only when a node is to be drained or verified.
    pods: dict[str, list[Pod]] = field(default_factory=dict)
    budgets: list[DisruptionBudget] = field(default_factory=list)
    rehearsed: Rehearsed | None = None
    # Read only for uninstalling.
    copied_secrets: list[Reference] = field(default_factory=list)
    # What each vendor and feature has read for itself.
    own: ByType = field(default_factory=ByType)

    @property
    def was_read(self) -> bool:
        return bool(self.namespaces)

    def running(self, component: str) -> list[Workload]:
        return [workload for workload in self.workloads if workload.component == component]

    def list_kind(self, kube: Kube, kind: str, **filters: str) -> list[Json]:
        """Nothing, if the cluster does not serve the kind."""
        api = self.apis.get(kind)
        return kube.items(f"/apis/{api.version}/{api.plural}", **filters) if api else []


def read_apis(kube: Kube, patterns: Sequence[str]) -> dict[str, Api]:
    groups = [
        group for group in kube.get("/apis")["groups"] if any(re.search(item, group["name"]) for item in patterns)
    ]
    return {
        resource["kind"]: Api(version["groupVersion"], resource["name"])
        for group in groups
        for version in reversed(group["versions"])
        for resource in kube.get(f"/apis/{version['groupVersion']}").get("resources", [])
        if "/" not in resource["name"]
    }


def read_namespaces(kube: Kube) -> dict[str, Namespace]:
    return {
        item["metadata"]["name"]: typed.parse(item["metadata"], Namespace) for item in kube.stream("/api/v1/namespaces")
    }
