"""The vendors' exporters, each from its vendor's data/monitoring.yml."""

from dataclasses import dataclass
from functools import cache

from ...core.steps import Tag
from ...kube.cluster import Cluster
from ...vendors import registry


@dataclass(frozen=True)
class Alert:
    name: str
    expr: str
    duration: str
    severity: str
    summary: str
    description: str


@dataclass(frozen=True)
class Exporter:
    vendor: str
    # Its key among the vendor's components.
    component: str
    name: str
    port: int
    # In the dashboard's legends.
    title: str
    # The metric that counts a node's chips.
    count_metric: str
    # It is wanted if all these variables are set. The steps with these tags start and stop it.
    variables: list[str]
    tags: list[Tag]
    # By the title of a panel.
    queries: dict[str, str]
    alerts: list[Alert]


@cache
def exporters() -> list[Exporter]:
    found = []
    for vendor, data in registry.tables("monitoring").items():
        parsed = {"tags": list(map(Tag, data["tags"])), "alerts": [Alert(**alert) for alert in data["alerts"]]}
        found.append(Exporter(vendor, **data | parsed))
    return found


def running(cluster: Cluster) -> list[Exporter]:
    return [exporter for exporter in exporters() if cluster.running(exporter.component)]
