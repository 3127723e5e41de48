"""The cluster's side, as plain values."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cache
from typing import Any

from .. import datafile
from ..errors import ProvisionError, require
from ..model import FORMAT, OURS, PREFIX, Json

CONTROL_PLANE_LABELS = ("node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master")
NFD_PREFIX = "feature.node.kubernetes.io/"
# What the components cannot be installed without.
SUPPORT_WORKLOADS = {
    "nfd": r"node-feature-discovery|(^|-)nfd(-|$)",
    "feature_discovery": r"npu-feature-discovery",
    "mlu_plugin": r"cambricon.*device-plugin",
    "mlu_exporter": r"mlu-(exporter|monitor)",
    "mlu_scheduler": r"hami-scheduler",
    "operator": r"^npu-(operator|validator)",
}


@cache
def _compiled(expression: str) -> Any:
    return require("jmespath").compile(expression)


def query(expression: str, value: Any) -> Any:
    return _compiled(expression).search(value)


def quantity(text: object) -> Decimal:
    # Imported late, as the client is. The API server writes 1000 as 1k.
    from kubernetes.utils import parse_quantity

    return Decimal(parse_quantity(text))


def is_ours(item: Json) -> bool:
    return bool(OURS.items() <= (query("metadata.labels", item) or {}).items())


@dataclass(frozen=True)
class Node:
    name: str
    labels: dict[str, str] = field(default_factory=dict)
    annotations: dict[str, str] = field(default_factory=dict)
    info: dict[str, str] = field(default_factory=dict)
    allocatable: dict[str, str] = field(default_factory=dict)
    capacity: dict[str, str] = field(default_factory=dict)
    taints: list[Json] = field(default_factory=list)
    ready: bool = True
    cordoned: bool = False
    address: str = ""
    version: str = ""

    @classmethod
    def of(cls, item: Json) -> Node:
        metadata, spec, status = item["metadata"], item.get("spec", {}), item.get("status", {})
        return cls(
            name=metadata["name"],
            labels=metadata.get("labels", {}),
            annotations={
                key: text
                for key, text in metadata.get("annotations", {}).items()
                if key.startswith((PREFIX, "npu.openfuyao.com/"))
            },
            info=status.get("nodeInfo", {}),
            allocatable=status.get("allocatable", {}),
            capacity=status.get("capacity", {}),
            taints=spec.get("taints", []),
            ready=query("conditions[?type=='Ready'].status | [0]", status) == "True",
            cordoned=spec.get("unschedulable", False),
            version=metadata.get("resourceVersion", ""),
            address=query("addresses[?type=='InternalIP'].address | [0]", status) or "",
        )

    @property
    def control_plane(self) -> bool:
        return any(label in self.labels for label in CONTROL_PLANE_LABELS)

    @property
    def skipped(self) -> bool:
        return self.labels.get(PREFIX + "skip") == "true"

    def count(self, resource: str) -> int:
        return int(quantity(self.allocatable.get(resource, 0)))

    def record(self, name: str) -> Json:
        """One of the JSON annotations that we keep on a Node."""
        try:
            record = dict(json.loads(self.annotations.get(PREFIX + name, "{}")))
        except (ValueError, TypeError) as error:
            raise ProvisionError(f"Annotation {PREFIX}{name} on Node {self.name} is not ours. Remove it.") from error
        if record.pop("format", FORMAT) != FORMAT:
            raise ProvisionError(f"Node {self.name} was handled by a newer npuops.provision. Upgrade the collection.")
        return record


def record_annotation(name: str, record: Json | None) -> dict[str, str | None]:
    return {PREFIX + name: json.dumps({"format": FORMAT, **record}, sort_keys=True) if record else None}


@dataclass(frozen=True)
class Workload:
    kind: str
    namespace: str
    name: str
    component: str
    desired: int
    ready: int
    selector: Json = field(default_factory=dict)
    service_account: str = "default"
    helm_release: str = ""
    images: list[str] = field(default_factory=list)
    # A digest of the definition, on a workload that we made.
    revision: str = ""
    pod_labels: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, kind: str, item: Json) -> Workload:
        metadata, status = item["metadata"], item.get("status", {})
        daemon = kind == "DaemonSet"
        return cls(
            kind=kind,
            namespace=metadata["namespace"],
            name=metadata["name"],
            component=component_of(metadata["name"], query("spec.template.spec.containers[].image", item)),
            desired=status.get("desiredNumberScheduled", 0) if daemon else item["spec"].get("replicas", 1),
            ready=status.get("numberReady" if daemon else "readyReplicas", 0),
            selector=item["spec"]["selector"],
            service_account=query("spec.template.spec.serviceAccountName", item) or "default",
            images=query("spec.template.spec.containers[].image", item),
            revision=metadata.get("annotations", {}).get(PREFIX + "revision", ""),
            pod_labels=query("spec.template.metadata.labels", item),
            helm_release=metadata.get("annotations", {}).get("meta.helm.sh/release-name", ""),
        )

    def __str__(self) -> str:
        return f"{self.kind} {self.namespace}/{self.name}"


def component_of(name: str, images: list[str]) -> str:
    """By name first, as two components can share an image."""
    components = datafile.load("components")
    patterns = {**SUPPORT_WORKLOADS, **{key: item["workload"] for key, item in components.items()}}
    image_names = {re.split("[:@]", image.rpartition("/")[2])[0] for image in images}
    by_name = [key for key, pattern in patterns.items() if re.search(pattern, name)]
    by_image = [key for key, item in components.items() if item["image"] in image_names]
    return next(iter(by_name + by_image), "")


@dataclass(frozen=True)
class HelmRelease:
    name: str
    namespace: str
    status: str
    chart_version: str
    values: Json
    ours: bool


@dataclass
class Cluster:
    nodes: dict[str, Node] = field(default_factory=dict)
    # Each served kind that we care about, with its apiVersion.
    apis: dict[str, str] = field(default_factory=dict)
    namespaces: dict[str, Json] = field(default_factory=dict)
    workloads: list[Workload] = field(default_factory=list)
    releases: dict[str, HelmRelease] = field(default_factory=dict)
    runtime_class: Json = field(default_factory=dict)
    feature_rule: Json = field(default_factory=dict)
    policy: Json = field(default_factory=dict)
    control: Json = field(default_factory=dict)
    # By kind: what decides how the exporters are scraped, and our own rules and dashboards.
    monitoring: dict[str, list[Json]] = field(default_factory=dict)
    missing_pull_secrets: list[str] = field(default_factory=list)
    record: Json = field(default_factory=dict)
    # Read only when a node is to be drained: its pods, and every PodDisruptionBudget.
    pods: dict[str, list[Json]] = field(default_factory=dict)
    budgets: list[Json] = field(default_factory=list)
    # Read only for uninstalling.
    copied_secrets: list[Json] = field(default_factory=list)
    # OLM
    manifest: Json = field(default_factory=dict)
    subscription: Json = field(default_factory=dict)
    operator_groups: list[Json] = field(default_factory=list)
    install_plans: list[Json] = field(default_factory=list)
    csvs: list[Json] = field(default_factory=list)
    # ACP; empty elsewhere
    platform: Json = field(default_factory=dict)
    whitelist: Json = field(default_factory=dict)

    def running(self, component: str) -> list[Workload]:
        return [workload for workload in self.workloads if workload.component == component]
