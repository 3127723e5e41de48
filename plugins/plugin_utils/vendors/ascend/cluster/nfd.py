"""Plans Node Feature Discovery: the one that is there, ACP's plugin, or its chart."""

from __future__ import annotations

import re

from .. import versions
from ..cluster.read import MODULE_NAME
from ..cluster.state import Cluster
from ..model import OURS, Json, Plan
from ..settings import FleetSettings
from .charts import add_release, image_values
from .context import Run

NFD_MODULE = re.compile(r"(^|-)nfd($|-)|node-feature-discovery")


def has_nfd(cluster: Cluster) -> bool:
    return "NodeFeatureRule" in cluster.apis and any(item.kind == "DaemonSet" for item in cluster.running("nfd"))


def nfd_modules(settings: FleetSettings, cluster: Cluster, key: str = "offered") -> list[Json]:
    """ACP's NFD plugin. Its module name is unpublished, so it is looked for."""
    return [
        module
        for module in cluster.platform.get(key, [])
        if (module["name"] == settings.nfd_module if settings.nfd_module else NFD_MODULE.search(module["name"]))
    ]


def plan_nfd(settings: FleetSettings, cluster: Cluster, run: Run) -> Plan:
    result = Plan()
    if has_nfd(cluster):
        return result
    offered = nfd_modules(settings, cluster)
    uploading = "offered" in cluster.platform and any(
        re.search("nfd|feature-discovery", path) for path in settings.operator_uploads
    )
    if cluster.running("nfd") and "NodeFeatureRule" not in cluster.apis:
        found = f"{cluster.running('nfd')[0]} serves no NodeFeatureRule"
        result.block(
            "nfd-too-old", found, "an NFD that takes rules, as we do not change its configuration", "upgrade it"
        )
    elif nfd_modules(settings, cluster, "installed"):
        result.add("nfd_plugin", "wait for ACP's NFD plugin", definitions=[])
    elif offered or uploading:
        newest = sorted(offered, key=lambda module: versions.sort_key(module["version"]))[-1:]
        result.add(
            "nfd_plugin", "install ACP's NFD plugin", definitions=[_module_info(cluster, module) for module in newest]
        )
    elif cluster.platform and "nfd_chart" not in settings.given:
        fix = "set npu_global_kubeconfig and name the plugin's package in npu_operator_uploads, or set npu_nfd_chart"
        result.block("no-nfd", "neither Node Feature Discovery nor ACP's plugin for it", "NFD", fix)
    else:
        values = {
            **image_values("nfd", settings.image_registry),
            "imagePullSecrets": [{"name": name} for name in settings.image_pull_secrets],
            # Nodes with cards are often tainted, and the worker tolerates nothing by default.
            "worker": {"tolerations": [{"operator": "Exists"}]},
        }
        version = settings.nfd_chart_version if "://" in settings.nfd_chart else ""
        name = "node-feature-discovery"
        add_release(
            result,
            "nfd_chart",
            cluster,
            run,
            name=name,
            namespace=name,
            chart=settings.nfd_chart,
            version=version,
            values=values,
        )
    return result


def _module_info(cluster: Cluster, module: Json) -> Json:
    name = cluster.platform["cluster"]
    labels = {**OURS, "cpaas.io/cluster-name": name, MODULE_NAME: module["name"], "cpaas.io/module-type": "plugin"}
    return {
        "apiVersion": "cluster.alauda.io/v1alpha1",
        "kind": "ModuleInfo",
        "metadata": {"name": f"{name}-{module['name']}", "labels": labels},
        "spec": {"version": module["version"], "config": {}},
    }
