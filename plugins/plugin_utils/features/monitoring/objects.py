"""What Prometheus and Grafana need to show the exporters, beside whatever the vendor ships."""

import re

from ...core import selectors
from ...core.names import OURS, Json, digest
from ...kube.cluster import Cluster, Reference
from ...kube.workloads import REVISION, Workload
from . import alerts
from .exporters import Exporter
from .read import KINDS, LABEL, Existing, MonitoringState, state_of
from .settings import MonitoringSettings

# Alauda's own ServiceMonitor carries it.
ACP_LABELS = {"prometheus": "kube-prometheus"}


def wanted(
    settings: MonitoringSettings, cluster: Cluster, exporters: list[Exporter], dashboards: dict[str, str]
) -> list[Json]:
    state = state_of(cluster)
    prometheus = state.prometheus
    usual_home = prometheus.namespace if prometheus else cluster.running(exporters[0].component)[0].namespace
    home = settings.monitoring_namespace or usual_home

    def picked_by(selector: str) -> dict[str, str]:
        if prometheus:
            return _labels_for(prometheus.spec.get(selector) or {}) | settings.monitoring_labels
        return (ACP_LABELS if state.has_acp_prometheus else {}) | settings.monitoring_labels

    objects: list[Json] = []
    groups = []
    for exporter in exporters:
        name, workloads = f"npuops-{exporter.name}", cluster.running(exporter.component)
        jobs, unscraped = [], []
        for namespace in sorted({item.namespace for item in workloads}):
            labels = _common_labels([item for item in workloads if item.namespace == namespace])
            theirs = _jobs_that_scrape(cluster, namespace, labels)
            jobs += theirs or [name]
            if not theirs:
                unscraped.append(namespace)
                objects.append(_service(name, namespace, labels, exporter.port))
            if _is_isolated(state, namespace, labels):
                objects.append(_access(name, namespace, labels, exporter.port, settings.prometheus_pod_labels))
        if unscraped:
            objects.append(_monitor(name, home, unscraped, picked_by("serviceMonitorSelector")))
        groups.append(alerts.group(exporter, jobs, settings, cluster.nodes.values()))
    if "PrometheusRule" in cluster.apis:
        rules = {"groups": groups}
        objects.append(_object("PrometheusRule", home, "npuops-alerts", picked_by("ruleSelector"), spec=rules))
    return objects + [_dashboard(file, text, home, settings.dashboard_labels) for file, text in dashboards.items()]


def _jobs_that_scrape(cluster: Cluster, namespace: str, pod_labels: dict[str, str]) -> list[str]:
    """The jobs by which somebody else's ServiceMonitors already reach these pods."""
    jobs, state = set(), state_of(cluster)
    monitors = [item for item in state.theirs("ServiceMonitor") if _is_selected(item, cluster)]
    for service in state.theirs("Service", namespace):
        selector = service.spec.get("selector")
        if not selector or not selector.items() <= pod_labels.items():
            continue
        for monitor in monitors:
            scope = monitor.spec.get("namespaceSelector", {})
            in_scope = scope.get("any") or namespace in (scope.get("matchNames") or [monitor.namespace])
            if in_scope and selectors.matches(monitor.spec.get("selector"), service.labels):
                jobs.add(service.labels.get(monitor.spec.get("jobLabel", ""), service.name))
    return sorted(jobs)


def _is_selected(monitor: Existing, cluster: Cluster) -> bool:
    """By the Prometheus that we can see. With no selector for namespaces, it looks only in its own."""
    if not (prometheus := state_of(cluster).prometheus):
        return True
    places, home = prometheus.spec.get("serviceMonitorNamespaceSelector"), cluster.namespaces.get(monitor.namespace)
    is_beside_it = monitor.namespace == prometheus.namespace
    in_reach = is_beside_it if places is None else selectors.matches(places, home.labels if home else {})
    return in_reach and selectors.matches(prometheus.spec.get("serviceMonitorSelector"), monitor.labels)


def _is_isolated(state: MonitoringState, namespace: str, pod_labels: dict[str, str]) -> bool:
    """A policy for pods that have none would shut everybody else out, so ours only ever joins another."""
    return any(
        "Ingress" in policy.spec["policyTypes"] and selectors.matches(policy.spec["podSelector"], pod_labels)
        for policy in state.theirs("NetworkPolicy", namespace)
    )


def _common_labels(workloads: list[Workload]) -> dict[str, str]:
    return dict(sorted(set.intersection(*(set(item.pod_labels.items()) for item in workloads))))


def _labels_for(selector: Json) -> dict[str, str]:
    expressions = [item for item in selector.get("matchExpressions", []) if item["operator"] in ("In", "Exists")]
    labels = {item["key"]: (item.get("values") or ["true"])[0] for item in expressions}
    return {**labels, **selector.get("matchLabels", {})}


def _service(name: str, namespace: str, pod_labels: dict[str, str], port: int) -> Json:
    spec = {"clusterIP": "None", "selector": pod_labels, "ports": [{"name": "metrics", "port": port}]}
    return _object("Service", namespace, name, {"app.kubernetes.io/name": name}, spec=spec)


def _access(name: str, namespace: str, pod_labels: dict[str, str], port: int, scraper: dict[str, str]) -> Json:
    rule = {"from": [{"namespaceSelector": {}, "podSelector": {"matchLabels": scraper}}], "ports": [{"port": port}]}
    spec = {"podSelector": {"matchLabels": pod_labels}, "policyTypes": ["Ingress"], "ingress": [rule]}
    return _object("NetworkPolicy", namespace, name, {}, spec=spec)


def _monitor(name: str, home: str, namespaces: list[str], labels: dict[str, str]) -> Json:
    endpoint = {
        "port": "metrics",
        "interval": "30s",
        # The exporters' namespace and pod labels name the pod that holds a chip.
        "honorLabels": True,
        # Some exporters' metrics name no node, and a pod's address changes with each restart.
        "relabelings": [{"sourceLabels": ["__meta_kubernetes_pod_node_name"], "targetLabel": "instance"}],
    }
    spec = {
        "selector": {"matchLabels": {"app.kubernetes.io/name": name}},
        "namespaceSelector": {"matchNames": namespaces},
        "endpoints": [endpoint],
    }
    return _object("ServiceMonitor", home, name, labels, spec=spec)


def _dashboard(file: str, text: str, home: str, labels: dict[str, str]) -> Json:
    stem = file.removesuffix(".json")
    key = stem if re.fullmatch(r"[a-z0-9]([-a-z0-9]{0,60}[a-z0-9])?", stem) else digest(file)
    name = f"npuops-dashboard-{key.removeprefix('npuops-')}"
    return _object("ConfigMap", home, name, labels, data={f"{key}.json": text})


def _object(kind: str, namespace: str, name: str, labels: dict[str, str], **body: Json) -> Json:
    item = Reference(KINDS[kind][0], kind, name, namespace).definition() | body
    item["metadata"]["labels"] = labels | OURS | {LABEL: "true"}
    item["metadata"]["annotations"] = {REVISION: digest(item)}
    return item
