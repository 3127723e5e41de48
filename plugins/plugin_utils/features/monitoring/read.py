"""Reads what decides how the exporters are scraped, and our own rules and dashboards."""

from collections.abc import Collection
from dataclasses import dataclass, field

from ...core.names import PREFIX, Json
from ...kube.client import Kube
from ...kube.cluster import Cluster, Reference
from ...kube.ownership import why_it_stays
from ...kube.workloads import REVISION

LABEL = PREFIX + "monitoring"
# Each kind's apiVersion and plural, and which of its objects matter.
KINDS = {
    "Service": ("v1", "services", ""),
    "NetworkPolicy": ("networking.k8s.io/v1", "networkpolicies", ""),
    "ServiceMonitor": ("monitoring.coreos.com/v1", "servicemonitors", ""),
    "PrometheusRule": ("monitoring.coreos.com/v1", "prometheusrules", LABEL),
    "ConfigMap": ("v1", "configmaps", LABEL),
}
ACP_INFO = "/api/v1/namespaces/kube-public/configmaps/global-info"


@dataclass(frozen=True)
class Existing:
    kind: str
    namespace: str
    name: str
    labels: dict[str, str]
    revision: str
    spec: Json
    # Why we may not remove it, although it has our label.
    stays: str = ""

    @classmethod
    def of(cls, kind: str, item: Json) -> Existing:
        metadata = item["metadata"]
        labels, revision = metadata.get("labels", {}), metadata.get("annotations", {}).get(REVISION, "")
        stays = why_it_stays(item) if metadata["name"].startswith("npuops-") else "we did not make it"
        return cls(kind, metadata["namespace"], metadata["name"], labels, revision, item.get("spec", {}), stays)

    @property
    def ours(self) -> bool:
        return LABEL in self.labels

    @property
    def reference(self) -> Reference:
        return Reference(KINDS[self.kind][0], self.kind, self.name, self.namespace)


@dataclass(frozen=True)
class MonitoringState:
    objects: list[Existing] = field(default_factory=list)
    prometheus: Existing | None = None
    # Alauda's platform runs a Prometheus, which we cannot see.
    has_acp_prometheus: bool = False

    def removable(self) -> list[Reference]:
        return [item.reference for item in self.objects if item.ours and not item.stays]

    def notes_on_kept(self, wanted: Collection[Reference] = ()) -> list[str]:
        kept = (item for item in self.objects if item.ours and item.stays and item.reference not in wanted)
        return [f"{item.kind}/{item.namespace}/{item.name} stays, as {item.stays}" for item in kept]

    def theirs(self, kind: str, namespace: str = "") -> list[Existing]:
        return [
            item for item in self.objects if item.kind == kind and namespace in ("", item.namespace) and not item.ours
        ]


def state_of(cluster: Cluster) -> MonitoringState:
    return cluster.own.get(MonitoringState) or MonitoringState()


def read(kube: Kube, cluster: Cluster, may_be_acp: bool) -> MonitoringState:
    if "ServiceMonitor" not in cluster.apis:
        return MonitoringState()
    objects = [
        Existing.of(kind, item)
        for kind, (version, plural, selector) in KINDS.items()
        for item in kube.stream(f"/{'apis' if '/' in version else 'api'}/{version}/{plural}", labelSelector=selector)
    ]
    prometheus = next((Existing.of("Prometheus", item) for item in cluster.list_kind(kube, "Prometheus")), None)
    return MonitoringState(objects, prometheus, may_be_acp and not prometheus and "data" in kube.get(ACP_INFO))
