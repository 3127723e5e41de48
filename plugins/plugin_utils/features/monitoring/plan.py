"""Plans what Prometheus and Grafana need to show the exporters, beside whatever the vendor ships.

It goes by the exporters that are in the cluster, and not by the hosts of the run, so --limit removes nothing.
"""

from __future__ import annotations

import re

from .. import selectors
from ..cluster.read import MONITORING_KINDS, MONITORING_LABEL
from ..cluster.state import Cluster, Workload, query
from ..model import OURS, PREFIX, Json, Plan, digest, listing
from ..monitoring import alerts, dashboards
from ..monitoring.exporters import EXPORTERS
from ..settings import FleetSettings
from .context import Run

NO_OPERATOR = "there is no Prometheus operator, so scraping, alerts and dashboards are left out"
# Alauda's own ServiceMonitor carries it.
ACP_LABELS = {"prometheus": "kube-prometheus"}
Identity = tuple[str, str, str]


def plan(settings: FleetSettings, cluster: Cluster, run: Run, changing: bool = False) -> Plan:
    """`changing` says that this run starts or stops an exporter, so what is needed is not known yet."""
    result, exporters = Plan(), present(cluster) if settings.monitoring_enabled else []
    changing = changing and settings.monitoring_enabled
    if "ServiceMonitor" not in cluster.apis:
        result.notes += [NO_OPERATOR] * bool(exporters or changing)
        return result
    if settings.monitoring_namespace not in ("", *cluster.namespaces) and (exporters or changing):
        found = f"no namespace {settings.monitoring_namespace}"
        result.block("no-namespace", found, "one for the rules and dashboards", "correct npu_monitoring_namespace")
    wanted = {_identity(item): item for item in _objects(settings, cluster, run, exporters)}
    existing = {_identity(item): item for kind in MONITORING_KINDS for item in cluster.monitoring.get(kind, [])}
    for key in (key for key in wanted if key in existing and not _is_ours(existing[key])):
        result.block("not-ours", f"{'/'.join(key)} is somebody else's", "that name", "rename or remove it")
    write = [item for key, item in wanted.items() if _revision(existing.get(key, {})) != _revision(item)]
    remove = [item for item in references(cluster) if _identity(item) not in wanted]
    actions = [
        f"{verb} {listing(' '.join(_identity(item)[::2]) for item in items)}"
        for verb, items in (("apply", write), ("remove", remove))
        if items
    ]
    if actions or changing:
        summary = ", and ".join(actions) or "set up scraping, alerts and dashboards for the exporters that then run"
        result.add("monitoring", summary, write=write, remove=remove)
    return result


def present(cluster: Cluster) -> list[str]:
    return [key for key in EXPORTERS if cluster.running(key)]


def references(cluster: Cluster) -> list[Json]:
    """Each monitoring object that we made, as much of it as removing it takes."""
    return [
        _named(*_identity(item))
        for kind in MONITORING_KINDS
        for item in cluster.monitoring.get(kind, [])
        if _is_ours(item)
    ]


def dashboard_files(cluster: Cluster, run: Run) -> dict[str, str]:
    return {dashboards.OURS: dashboards.ours(present(cluster) or list(EXPORTERS)), **run.dashboards}


def _objects(settings: FleetSettings, cluster: Cluster, run: Run, exporters: list[str]) -> list[Json]:
    if not exporters:
        return []
    prometheus = next(iter(cluster.monitoring.get("Prometheus", [])), {})
    home = (
        settings.monitoring_namespace
        or query("metadata.namespace", prometheus)
        or cluster.running(exporters[0])[0].namespace
    )

    def picked_by(selector: str) -> dict[str, str]:
        guess = ACP_LABELS if cluster.platform and not prometheus else {}
        return guess | _labels_for(query(f"spec.{selector}", prometheus) or {}) | settings.monitoring_labels

    objects: list[Json] = []
    jobs: dict[str, list[str]] = {key: [] for key in exporters}
    for key in exporters:
        name, port = f"npuops-{EXPORTERS[key].name}", EXPORTERS[key].port
        unscraped = []
        for namespace in sorted({item.namespace for item in cluster.running(key)}):
            labels = _common_labels([item for item in cluster.running(key) if item.namespace == namespace])
            theirs = _jobs_that_scrape(cluster, namespace, labels)
            jobs[key] += theirs or [name]
            if not theirs:
                unscraped.append(namespace)
                objects.append(_service(name, namespace, labels, port))
            if _is_isolated(cluster, namespace, labels):
                objects.append(_access(name, namespace, labels, port, settings.prometheus_pod_labels))
        if unscraped:
            objects.append(_monitor(name, home, unscraped, picked_by("serviceMonitorSelector")))
    if "PrometheusRule" in cluster.apis:
        groups = alerts.groups(jobs, settings.alert_temperature, settings.alerts_disabled)
        objects.append(
            _object("PrometheusRule", home, "npuops-alerts", picked_by("ruleSelector"), spec={"groups": groups})
        )
    for file, text in dashboard_files(cluster, run).items():
        stem = file.removesuffix(".json")
        key = stem if re.fullmatch(r"[a-z0-9]([-a-z0-9]{0,60}[a-z0-9])?", stem) else digest(file)
        name = f"npuops-dashboard-{key.removeprefix('npuops-')}"
        objects.append(_object("ConfigMap", home, name, settings.dashboard_labels, data={f"{key}.json": text}))
    return objects


def _common_labels(workloads: list[Workload]) -> dict[str, str]:
    return dict(sorted(set.intersection(*(set(item.pod_labels.items()) for item in workloads))))


def _labels_for(selector: Json) -> dict[str, str]:
    expressions = [item for item in selector.get("matchExpressions", []) if item["operator"] in ("In", "Exists")]
    labels = {item["key"]: (item.get("values") or ["true"])[0] for item in expressions}
    return {**labels, **selector.get("matchLabels", {})}


def _theirs(cluster: Cluster, kind: str, namespace: str = "") -> list[Json]:
    items = cluster.monitoring.get(kind, [])
    return [item for item in items if namespace in ("", item["metadata"]["namespace"]) and not _is_ours(item)]


def _jobs_that_scrape(cluster: Cluster, namespace: str, pod_labels: dict[str, str]) -> list[str]:
    """The jobs by which somebody else's ServiceMonitors already reach these pods."""
    jobs = set()
    for service in _theirs(cluster, "Service", namespace):
        selector, labels = service["spec"].get("selector"), service["metadata"].get("labels", {})
        for monitor in (
            _theirs(cluster, "ServiceMonitor") if selector and selector.items() <= pod_labels.items() else []
        ):
            spec, scope = monitor["spec"], monitor["spec"].get("namespaceSelector", {})
            in_scope = scope.get("any") or namespace in (scope.get("matchNames") or [monitor["metadata"]["namespace"]])
            if in_scope and selectors.matches(spec.get("selector"), labels):
                jobs.add(labels.get(spec.get("jobLabel"), service["metadata"]["name"]))
    return sorted(jobs)


def _is_isolated(cluster: Cluster, namespace: str, pod_labels: dict[str, str]) -> bool:
    """A policy for pods that have none would shut everybody else out, so ours only ever joins another."""
    return any(
        "Ingress" in policy["spec"]["policyTypes"] and selectors.matches(policy["spec"]["podSelector"], pod_labels)
        for policy in _theirs(cluster, "NetworkPolicy", namespace)
    )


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
        # Huawei's metrics name no node, and a pod's address changes with each restart.
        "relabelings": [{"sourceLabels": ["__meta_kubernetes_pod_node_name"], "targetLabel": "instance"}],
    }
    spec = {
        "selector": {"matchLabels": {"app.kubernetes.io/name": name}},
        "namespaceSelector": {"matchNames": namespaces},
        "endpoints": [endpoint],
    }
    return _object("ServiceMonitor", home, name, labels, spec=spec)


def _named(kind: str, namespace: str, name: str) -> Json:
    return {"apiVersion": MONITORING_KINDS[kind][0], "kind": kind, "metadata": {"name": name, "namespace": namespace}}


def _object(kind: str, namespace: str, name: str, labels: dict[str, str], **body: Json) -> Json:
    item = _named(kind, namespace, name) | body
    item["metadata"]["labels"] = labels | OURS | {MONITORING_LABEL: "true"}
    item["metadata"]["annotations"] = {PREFIX + "revision": digest(item)}
    return item


def _identity(item: Json) -> Identity:
    return item["kind"], item["metadata"]["namespace"], item["metadata"]["name"]


def _is_ours(item: Json) -> bool:
    return MONITORING_LABEL in item["metadata"].get("labels", {})


def _revision(item: Json) -> str:
    return str(query(f'metadata.annotations."{PREFIX}revision"', item))
