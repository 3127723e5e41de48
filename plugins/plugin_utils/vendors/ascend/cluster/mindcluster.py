"""Plans Huawei's MindCluster charts, which need no operator."""

from __future__ import annotations

import re
from pathlib import PurePath

from .. import datafile, versions
from ..cluster.state import Cluster
from ..model import Plan
from ..settings import FleetSettings
from . import form
from .charts import add_release, image_values
from .context import Choices, Run

FIRST_MINDCLUSTER_CHART = "26.1.0"
MINDCLUSTER_NAMESPACES = {"mindx-dl": "", "cluster-system": "", "npu-exporter": "exporter", "volcano-system": "volcano"}


def mindcluster_version(settings: FleetSettings, cluster: Cluster, upgrading: bool) -> str:
    if "mindcluster" in cluster.releases and not (upgrading and settings.mindcluster_package):
        return cluster.releases["mindcluster"].chart_version.lower()
    return version_in_name(settings.mindcluster_package)


def version_in_name(path: str) -> str:
    match = re.search(r"_(\d[\w.]*?)_linux", PurePath(path).name)
    return match[1].lower() if match else ""


def plan_mindcluster(choices: Choices, cluster: Cluster, run: Run) -> Plan:
    result, settings, on = Plan(), choices.settings, choices.switches
    components, known = table("components"), table("charts")
    if on["resilience_controller"]:
        found = "MindCluster's charts have no Resilience Controller, which was retired in 7.3.0"
        result.block(
            "no-such-component", found, "only components of this release", "set npu_resilience_controller_enabled=false"
        )
    if on["volcano"] and not on["clusterd"]:
        result.block(
            "needs-clusterd", "Ascend's Volcano is on and ClusterD is off", "ClusterD", "set npu_clusterd_enabled=true"
        )
    crds = cluster.releases.get("mindcluster-crds")
    kept = {key for key, value in (crds.values if crds else {}).items() if value.get("enabled")}
    needed = {
        "ascend-operator-crds": on["ascend_operator"] or on["clusterd"],
        "ascend-for-volcano-crds": on["volcano"] or (on["ascend_operator"] and "PodGroup" not in cluster.apis),
        "infer-operator-crds": False,
    }
    # Switching a CRD off would delete every job of its kind, so one that is on stays on.
    crd_values = {key: {"enabled": wanted or key in kept} for key, wanted in needed.items()}
    docker = all(node.info.get("containerRuntimeVersion", "").startswith("docker") for node in cluster.nodes.values())
    gang_scheduler = on["volcano"] or cluster.running("volcano")
    values = form.merged(
        {item["mindcluster"]: {"enabled": on[key]} for key, item in components.items() if "mindcluster" in item},
        {"infer-operator": {"enabled": False}, "ascend-device-plugin": {"volcanoType": on["volcano"]}},
        {} if docker else {"npu-exporter": {"args": [known["exporter_on_containerd"]]}},
        {} if gang_scheduler else {"ascend-operator": {"args": [known["ascend_operator_without_volcano"]]}},
        image_values("mindcluster", settings.image_registry),
        settings.helm_values,
    )
    version = choices.mindcluster_version
    for name, release_values in (("mindcluster-crds", crd_values), ("mindcluster", values)):
        chart = f"{name}-deploy-tool-{version}.tgz"
        add_release(
            result,
            "charts",
            cluster,
            run,
            name=name,
            namespace="default",
            chart=chart,
            from_zip=True,
            version=version,
            values=release_values,
        )
    if result.steps:
        _check_mindcluster(choices, cluster, run, result)
    return result


def _check_mindcluster(choices: Choices, cluster: Cluster, run: Run, result: Plan) -> None:
    settings, version = choices.settings, choices.mindcluster_version
    path, expected = settings.mindcluster_package, settings.mindcluster_sha256
    if path not in run.files or not version or version_in_name(path) != version:
        needed = f"Ascend-helm-deploy-tool_{version or '<version>'}_linux.zip on the controller, under that name"
        result.block("chart-missing", path or "no zip", needed, "set npu_mindcluster_package to it")
    elif run.files[path] != expected:
        fix = "download it again" if expected else "check the file, and set npu_mindcluster_sha256"
        result.block(
            "package-corrupt", f"{path} has sha256 {run.files[path]}", expected or "the sha256 that you expect", fix
        )
    elif versions.sort_key(version) < versions.sort_key(FIRST_MINDCLUSTER_CHART):
        result.block(
            "chart-missing",
            f"MindCluster {version}",
            f"{FIRST_MINDCLUSTER_CHART} or later, which has charts",
            "use that",
        )
    for namespace, component in MINDCLUSTER_NAMESPACES.items():
        metadata = cluster.namespaces.get(namespace)
        owner = (metadata or {}).get("annotations", {}).get("meta.helm.sh/release-name")
        if metadata and choices.switches.get(component, True) and owner != "mindcluster":
            found = f"namespace {namespace} exists, and is not the chart's"
            result.block(
                "foreign-namespace", found, "the chart to create it", "remove it, or use npu_operator_delivery=managed"
            )
