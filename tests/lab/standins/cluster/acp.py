"""Alauda Container Platform: its identity and its cluster plugins. The lab's cluster is `global`."""

import hashlib

from . import nfd
from .images import NFD_IMAGE, PRIVATE_REGISTRY, STOCK_VOLCANO_IMAGES
from .kinds import STRINGS, crd, fields, manifest
from .objects import annotations_of, is_rolled_out, labels_of, name_of
from .workloads import VOLCANO_CRDS, daemon_set, deployment, ensure_namespace, on_node, pod_spec, sleeper

CLUSTER = "global"
SYSTEM_NAMESPACE = "cpaas-system"
PLUGIN_VERSIONS = {"nfd": "v0.17.4", "volcano": "v1.12.4"}
MODULE_NAME = "cpaas.io/module-name"


def install(api):
    definitions = [crd(kind) for kind in ("ProductBase", "ModulePlugin", "ModuleConfig", "ModuleInfo")]
    api.install([*definitions, crd("ImageWhiteList", fields(repoList=STRINGS))])
    ensure_namespace(api, SYSTEM_NAMESPACE)
    info = {
        "clusterName": CLUSTER,
        "platformURL": "https://acp.lab.test",
        "registryAddress": PRIVATE_REGISTRY,
        "systemNamespace": SYSTEM_NAMESPACE,
    }
    api.apply(manifest("ConfigMap", "global-info", "kube-public", data=info))


def reconcile(api, state):
    version = {"version": state.faults.get("acp_version", "v4.1.0")}
    api.apply(manifest("ProductBase", "base", spec=version, status=version))
    _publish_plugins(api, state)
    for info in api.list("ModuleInfo"):
        _reconcile_plugin(api, state, info)


def _publish_plugins(api, state):
    offered = [(name, PLUGIN_VERSIONS[name]) for name in state.faults.get("catalog_plugins", PLUGIN_VERSIONS)]
    offered += [(package["name"], package["version"]) for package in state.published("plugin")]
    wanted = []
    for module, version in offered:
        labels = {MODULE_NAME: module}
        wanted.append(manifest("ModulePlugin", module, labels=labels))
        wanted.append(manifest("ModuleConfig", f"{module}-{version}", labels=labels, spec={"version": version}))
    names = {name_of(api.apply(obj)) for obj in wanted}
    for obj in api.list("ModulePlugin") + api.list("ModuleConfig"):
        if name_of(obj) not in names:
            api.delete(obj)


def _reconcile_plugin(api, state, info):
    labels, spec = labels_of(info), info.get("spec", {})
    cluster, module = labels.get("cpaas.io/cluster-name"), labels.get(MODULE_NAME)
    name = f"{cluster or CLUSTER}-{hashlib.sha256(f'{cluster}/{module}'.encode()).hexdigest()[:32]}"
    if name_of(info) != name:
        api.apply(manifest("ModuleInfo", name, labels=labels, annotations=annotations_of(info), spec=spec))
        api.delete(info)
        state.record("acp", "install-plugin", module)
        return
    published = api.get("ModuleConfig", f"{module}-{spec.get('version')}")
    if not (published and cluster == CLUSTER and labels.get("cpaas.io/module-type") == "plugin"):
        api.set_status(info, {"phase": "Failed"})
        return
    workloads = [api.apply(each) for each in _deploy(api, module, info)]
    running = all(map(is_rolled_out, workloads))
    api.set_status(info, {"phase": "Running", "version": spec["version"]} if running else {"phase": "Processing"})


def _deploy(api, module, owner):
    """Install what a plugin's workloads need, and return those."""
    if module == "nfd":
        api.install([crd("NodeFeatureRule")])
        pod = pod_spec(on_node("worker", NFD_IMAGE, "nfd_worker"))
        return [daemon_set("node-feature-discovery-worker", SYSTEM_NAMESPACE, pod, nfd.WORKER_LABELS, owner)]
    if module == "volcano":
        api.install(VOLCANO_CRDS)
        ensure_namespace(api, "volcano-system")
        return [
            deployment(name, "volcano-system", pod_spec(sleeper(name, STOCK_VOLCANO_IMAGES[image])), owner=owner)
            for name, image in (("volcano-scheduler", "vcscheduler"), ("volcano-controllers", "vccontroller"))
        ]
    return []
