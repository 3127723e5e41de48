"""Plans the Helm releases: NFD, openFuyao's operator and Huawei's MindCluster."""

from __future__ import annotations

import re
from pathlib import PurePath

from .. import datafile, versions
from ..cluster.read import MODULE_NAME, RECORD
from ..cluster.state import Cluster
from ..model import FORMAT, OURS, Json, Plan, listing
from ..observation import DRIVER_STAGE
from ..settings import FleetSettings
from . import form
from .context import Choices, Run

FIRST_MINDCLUSTER_CHART = "26.1.0"
NFD_MODULE = re.compile(r"(^|-)nfd($|-)|node-feature-discovery")
MINDCLUSTER_NAMESPACES = {"mindx-dl": "", "cluster-system": "", "npu-exporter": "exporter", "volcano-system": "volcano"}


def in_registry(image: str, registry: str) -> str:
    """The image with its host replaced, which is how registries are mirrored."""
    path = re.sub(r"^(localhost|[^/]+[.:][^/]+)/", "", image)
    return f"{registry}/{path}" if registry else image


def _images(chart: str, registry: str) -> Json:
    # openFuyao's default of Always would fail on nodes that were given their images offline.
    return form.merged(
        *(
            form.nested(
                key,
                {"pullPolicy": "IfNotPresent", **({"repository": in_registry(image, registry)} if registry else {})},
            )
            for key, image in datafile.load("charts")[chart].items()
        )
    )


def _release(result: Plan, step: str, cluster: Cluster, run: Run, **wanted: object) -> None:
    """Add a release to a step, unless it is there as wanted or is somebody else's."""
    name, chart = str(wanted["name"]), str(wanted["chart"])
    current = cluster.releases.get(name)
    moving = bool(
        current
        and run.upgrading
        and wanted.get("version")
        and not versions.same(str(wanted["version"]), current.chart_version)
    )
    if current and (
        not current.ours or (current.status == "deployed" and current.values == wanted["values"] and not moving)
    ):
        return
    if current and current.status.startswith("pending"):
        fix = f"wait for it or, if it was interrupted, run `helm rollback` or `helm uninstall` on {name}"
        result.block("helm-busy", f"release {name} is {current.status}", "no other Helm operation on it", fix)
    if "helm" not in run.programs:
        result.block("no-helm", "no helm on the controller's PATH", "Helm 3", "install it")
    if "://" not in chart and not wanted.get("from_zip") and chart not in run.files:
        result.block("chart-missing", f"no file {chart} on the controller", f"the chart of {name}", "correct its path")
    # A change of values must not bring a newer chart with it.
    pinned = (
        {"namespace": current.namespace, "version": wanted["version"] if moving else current.chart_version}
        if current
        else {}
    )
    release = {"version": "", "from_zip": False, **wanted, **pinned}
    releases = [*(result.steps[step].arguments["releases"] if step in result.steps else []), release]
    record = {"format": str(FORMAT), **{f"release.{item['name']}": item["namespace"] for item in releases}}
    result.add(
        step,
        f"{'update' if current else 'install'} the Helm release {listing(item['name'] for item in releases)}",
        releases=releases,
        record={"apiVersion": "v1", "kind": "ConfigMap", "metadata": {**RECORD, "labels": OURS}, "data": record},
    )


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
            **_images("nfd", settings.image_registry),
            "imagePullSecrets": [{"name": name} for name in settings.image_pull_secrets],
            # Nodes with cards are often tainted, and the worker tolerates nothing by default.
            "worker": {"tolerations": [{"operator": "Exists"}]},
        }
        version = settings.nfd_chart_version if "://" in settings.nfd_chart else ""
        name = "node-feature-discovery"
        _release(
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


def plan_openfuyao(choices: Choices, cluster: Cluster, run: Run) -> Plan:
    result, settings = Plan(), choices.settings
    if cluster.policy and "npu-operator" not in cluster.releases:
        return result
    environment = {
        "HOST_DRIVER_SOURCE_PATH": DRIVER_STAGE,
        form.VERSION_VARIABLE: form.vendor_spelling(choices.driver_version),
    }
    driver = {"driver": {"env": [{"name": name, "value": value} for name, value in environment.items()]}}
    values = form.merged(
        {section: {"enabled": on} for section, on in form.sections(choices).items()},
        # NFD is a release of its own, so that our rule alone decides where the driver's pods start.
        {"nfd": {"enabled": False, "nodefeaturerules": False}, "npu-feature-discovery": {"enabled": True}},
        driver if choices.switches["driver"] else {},
        _images("openfuyao", settings.image_registry),
        settings.helm_values,
    )
    wanted = {"name": "npu-operator", "namespace": settings.operator_namespace, "chart": settings.operator_chart}
    _release(result, "charts", cluster, run, **wanted, version=settings.operator_version, values=values)
    return result


def mindcluster_version(settings: FleetSettings, cluster: Cluster, upgrading: bool) -> str:
    if "mindcluster" in cluster.releases and not (upgrading and settings.mindcluster_package):
        return cluster.releases["mindcluster"].chart_version.lower()
    return _version_in_name(settings.mindcluster_package)


def _version_in_name(path: str) -> str:
    match = re.search(r"_(\d[\w.]*?)_linux", PurePath(path).name)
    return match[1].lower() if match else ""


def plan_mindcluster(choices: Choices, cluster: Cluster, run: Run) -> Plan:
    result, settings, on = Plan(), choices.settings, choices.switches
    components, known = datafile.load("components"), datafile.load("charts")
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
        _images("mindcluster", settings.image_registry),
        settings.helm_values,
    )
    version = choices.mindcluster_version
    for name, release_values in (("mindcluster-crds", crd_values), ("mindcluster", values)):
        chart = f"{name}-deploy-tool-{version}.tgz"
        _release(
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
    if path not in run.files or not version or _version_in_name(path) != version:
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
