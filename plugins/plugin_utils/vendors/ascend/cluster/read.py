"""Reads the cluster's side in a number of requests that does not grow with the fleet, paging aside."""

from __future__ import annotations

import base64
import gzip
import json
import re

from ..model import PREFIX, Json
from ..settings import FleetSettings
from .client import Kube, KubeError
from .state import Cluster, HelmRelease, Node, Workload, query

OLM = "/apis/operators.coreos.com"
RULES = "/apis/nfd.k8s-sigs.io/v1alpha1/nodefeaturerules"
WHITELIST = "/apis/app.alauda.io/v1alpha1/namespaces/cpaas-system/imagewhitelists/ascend-driver"
RUNTIME_CLASS = "/apis/node.k8s.io/v1/runtimeclasses/ascend"
RULE_NAME = "npuops-ascend"
RECORD = {"namespace": "kube-system", "name": "npuops-provision"}
RELEASE_NAMES = ("npu-operator", "node-feature-discovery", "mindcluster", "mindcluster-crds")
# NPUOperatorCtl's group is unconfirmed, so every group with a likely name is asked for its kinds.
GROUPS = re.compile(r"npu|nfd\.k8s-sigs|operators\.coreos|monitoring\.coreos|^app\.alauda|scheduling\.volcano")
UNFINISHED = "status.phase!=Succeeded,status.phase!=Failed"
POD_OUTLINE = """{
  metadata: metadata.{name: name, namespace: namespace, labels: labels || `{}`, ownerReferences: ownerReferences},
  spec: {
    containers: spec.containers[].{resources: resources},
    initContainers: spec.initContainers[].{resources: resources},
    volumes: spec.volumes[?emptyDir != null] || `[]`
  },
  status: {containerStatuses: status.containerStatuses[].{containerID: containerID}}
}"""
# A release's status, for credentials that may not read Secrets.
UNREADABLE = "unreadable"
MODULE_NAME = "cpaas.io/module-name"
MONITORING_LABEL = PREFIX + "monitoring"
# Each kind's apiVersion and plural, and which of its objects matter.
MONITORING_KINDS = {
    "Service": ("v1", "services", ""),
    "NetworkPolicy": ("networking.k8s.io/v1", "networkpolicies", ""),
    "ServiceMonitor": ("monitoring.coreos.com/v1", "servicemonitors", ""),
    "PrometheusRule": ("monitoring.coreos.com/v1", "prometheusrules", MONITORING_LABEL),
    "ConfigMap": ("v1", "configmaps", MONITORING_LABEL),
}


def read_nodes(kube: Kube, **filters: str) -> dict[str, Node]:
    return {node.name: node for node in map(Node.of, kube.stream("/api/v1/nodes", **filters))}


def read_node(kube: Kube, name: str) -> Node:
    return Node.of(json.loads(kube.request("GET", f"/api/v1/nodes/{name}")))


def read_pods(kube: Kube, node: str) -> list[Json]:
    return kube.items("/api/v1/pods", fieldSelector=f"spec.nodeName={node},{UNFINISHED}")


def read_budgets(kube: Kube) -> list[Json]:
    return kube.items("/apis/policy/v1/poddisruptionbudgets")


def read_occupants(kube: Kube, nodes: set[str]) -> dict[str, list[Json]]:
    """The pods of many nodes in one listing, cut down to what a drain looks at."""
    found: dict[str, list[Json]] = {name: [] for name in nodes}
    for pod in kube.stream("/api/v1/pods", fieldSelector=UNFINISHED):
        if pod["spec"].get("nodeName") in found:
            found[pod["spec"]["nodeName"]].append(query(POD_OUTLINE, pod))
    return found


def read_workloads(kube: Kube) -> list[Workload]:
    return [
        Workload.of(kind, item)
        for kind in ("DaemonSet", "Deployment")
        for item in kube.items(f"/apis/apps/v1/{kind.lower()}s")
    ]


def read_policy(kube: Kube) -> Json:
    return kube.get("/apis/npu.openfuyao.com/v1/npuclusterpolicies/cluster")


def read_cluster(kube: Kube, settings: FleetSettings) -> Cluster:
    """Everything but the Nodes."""
    kinds = _discover(kube)

    def every(kind: str, **filters: str) -> list[Json]:
        return kube.items("/apis/{}/{}".format(*kinds[kind]), **filters) if kind in kinds else []

    def first(items: list[Json]) -> Json:
        return next(iter(items), {})

    secrets = f"/api/v1/namespaces/{settings.pull_secrets_namespace}/secrets"
    cluster = Cluster(
        apis={kind: version for kind, (version, __) in kinds.items()},
        namespaces={item["metadata"]["name"]: item["metadata"] for item in kube.items("/api/v1/namespaces")},
        workloads=read_workloads(kube),
        runtime_class=kube.get(RUNTIME_CLASS),
        feature_rule=first(every("NodeFeatureRule", fieldSelector=f"metadata.name={RULE_NAME}")),
        policy=first(every("NPUClusterPolicy")),
        control=first(every("NPUOperatorCtl")),
        monitoring={"Prometheus": every("Prometheus"), **_monitoring(kube)} if "ServiceMonitor" in kinds else {},
        missing_pull_secrets=[name for name in settings.image_pull_secrets if _is_absent(kube, f"{secrets}/{name}")],
    )
    cluster.record = kube.get("/api/v1/namespaces/{namespace}/configmaps/{name}".format_map(RECORD))
    if settings.operator_delivery != "managed":
        cluster.releases = _helm_releases(kube, cluster.record.get("data", {}))
    if "Subscription" in kinds:
        subscriptions = kube.items(f"{OLM}/v1alpha1/subscriptions")
        cluster.subscription = first(
            [item for item in subscriptions if item["spec"]["name"] == settings.operator_package]
        )
    if settings.operator_delivery == "olm":
        namespace = query("metadata.namespace", cluster.subscription) or settings.operator_namespace
        manifests = [item for item in every("PackageManifest") if item["metadata"]["name"] == settings.operator_package]
        source = query("spec.source", cluster.subscription)
        cluster.manifest = first([item for item in manifests if source in (None, item["status"]["catalogSource"])])
        cluster.operator_groups = kube.items(f"{OLM}/v1/namespaces/{namespace}/operatorgroups")
        cluster.install_plans = kube.items(f"{OLM}/v1alpha1/namespaces/{namespace}/installplans")
        csvs = f"{OLM}/v1alpha1/namespaces/{namespace}/clusterserviceversions"
        cluster.csvs = kube.items(csvs, labelSelector="!olm.copiedFrom")
        cluster.whitelist = kube.get(WHITELIST)
        cluster.platform = _platform(kube, settings)
    return cluster




def _monitoring(kube: Kube) -> dict[str, list[Json]]:
    return {
        kind: [
            {"kind": kind, "metadata": item["metadata"] | {"managedFields": []}, "spec": item.get("spec", {})}
            for item in kube.stream(
                f"/{'apis' if '/' in version else 'api'}/{version}/{plural}", labelSelector=selector
            )
        ]
        for kind, (version, plural, selector) in MONITORING_KINDS.items()
    }


def _discover(kube: Kube) -> dict[str, tuple[str, str]]:
    groups = [group for group in kube.get("/apis")["groups"] if GROUPS.search(group["name"])]
    return {
        resource["kind"]: (version, resource["name"])
        for group in groups
        for version in reversed(query("versions[].groupVersion", group))
        for resource in kube.get(f"/apis/{version}").get("resources", [])
        if "/" not in resource["name"]
    }


def _helm_releases(kube: Kube, created: Json) -> dict[str, HelmRelease]:
    """Read from Helm's own storage, so that a converged run starts no Helm."""
    selector = f"owner=helm,status!=superseded,name in ({','.join(RELEASE_NAMES)})"
    try:
        secrets = kube.items("/api/v1/secrets", labelSelector=selector)
    except KubeError as error:
        if error.status != 403:
            raise
        places = {name: created.get(f"release.{name}") for name in RELEASE_NAMES}
        return {name: HelmRelease(name, place, UNREADABLE, "", {}, True) for name, place in places.items() if place}
    secrets.sort(key=lambda item: int(item["metadata"]["labels"]["version"]))
    stored = (
        json.loads(gzip.decompress(base64.b64decode(base64.b64decode(item["data"]["release"])))) for item in secrets
    )
    return {
        release["name"]: HelmRelease(
            release["name"],
            release["namespace"],
            release["info"]["status"],
            release["chart"]["metadata"]["version"],
            release.get("config") or {},
            created.get(f"release.{release['name']}") == release["namespace"],
        )
        for release in stored
    }


def _platform(kube: Kube, settings: FleetSettings) -> Json:
    """ACP keeps its version and its cluster plugins in the cluster named global."""
    info = kube.get("/api/v1/namespaces/kube-public/configmaps/global-info").get("data", {})
    if not info:
        return {}
    name = info.get("clusterName", "")
    platform = {"cluster": name, "registry": info.get("registryAddress", ""), "url": info.get("platformURL", "")}
    if name != "global" and not settings.global_kubeconfig:
        return platform
    home = Kube(settings.global_kubeconfig) if settings.global_kubeconfig else kube
    plugins = "/apis/cluster.alauda.io/v1alpha1"
    module = f'metadata.labels."{MODULE_NAME}"'
    installed = home.items(f"{plugins}/moduleinfoes", labelSelector=f"cpaas.io/cluster-name={name}")
    return {
        **platform,
        "version": query("status.version", home.get("/apis/product.alauda.io/v1alpha2/productbases/base")) or "",
        "offered": query(
            f"[?{module}].{{name: {module}, version: spec.version}}", home.items(f"{plugins}/moduleconfigs")
        ),
        "installed": query(f"[?{module}].{{name: {module}, phase: status.phase, metadata: metadata}}", installed),
    }
