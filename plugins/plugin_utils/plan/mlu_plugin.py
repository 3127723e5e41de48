"""Plans Cambricon's device plugin: one DaemonSet for each configuration in the fleet."""

from __future__ import annotations

import re

from .. import datafile, versions
from ..cluster.state import Cluster
from ..model import OURS, PREFIX, Json, Plan, digest, listing
from ..observation import Observation
from ..settings import FleetSettings, Settings
from ..vendors.cambricon import SMLU_UNIT_MB
from .cambricon import configuration
from .labels import MLU_CONFIG

NAME, NAMESPACE = "npuops-cambricon-device-plugin", "kube-system"
HAMI = "hami-scheduler"
MOUNTS = {
    **{path: path for path in ("/var/lib/kubelet/device-plugins", "/var/lib/kubelet/pod-resources", "/dev")},
    **{path: f"/host{path}" for path in ("/usr/lib", "/usr/lib64", "/proc")},
}


def plan(settings: FleetSettings, cluster: Cluster, hosts: list[Observation]) -> Plan:
    result = Plan()
    present = {item.name: item.revision for item in cluster.running("mlu_plugin") if item.revision}
    others = [item for item in cluster.running("mlu_plugin") if not item.revision]
    if others:
        result.block(
            "already-installed",
            f"Cambricon's device plugin is already installed, as {others[0]}",
            "one owner for it",
            "remove that one",
        )
    if not settings.mlu_plugin_image:
        fix = "build it from Cambricon's source, and name it in npu_mlu_plugin_image"
        result.block("mlu-image", "no image for the device plugin, which Cambricon does not publish", "yours", fix)
    if any(host.settings.mlu_mode == "dynamic-smlu" for host in hosts) and not settings.mlu_scheduler:
        _check_hami(cluster, result)
    wanted = [
        _daemon_set(settings, item) for item in {configuration(host.settings): host.settings for host in hosts}.values()
    ]
    changed = [
        item
        for item in wanted
        if present.get(item["metadata"]["name"]) != item["metadata"]["annotations"][PREFIX + "revision"]
    ]
    if changed:
        names = listing(item["metadata"]["name"] for item in changed)
        result.add("mlu_plugin", f"apply the DaemonSet {names}", definitions=[*_access(), *changed])
    return result


def _check_hami(cluster: Cluster, result: Plan) -> None:
    last = datafile.load("cambricon")["last_hami"]
    schedulers = [item for item in cluster.running("mlu_scheduler") if item.ready]
    tags = [
        tag for item in schedulers for image in item.images for tag in re.findall(r"/hami:v?(\d+\.\d+\.\d+)", image)
    ]
    newer = [tag for tag in tags if versions.sort_key(tag) > versions.sort_key(last)]
    if newer or not schedulers:
        found = (
            f"HAMi {newer[0]}, whose pod annotation the public plugin does not read"
            if newer
            else "no HAMi scheduler runs"
        )
        fix = f"install HAMi {last}, or name a scheduler that serves your plugin in npu_mlu_scheduler"
        result.block("mlu-scheduler", found, "a scheduler that assigns sMLU slices", fix)


def plan_removal(cluster: Cluster, in_use: set[str]) -> Plan:
    """Our DaemonSets that no Node will use. Their account goes first, as only they show that it is there."""
    result, ours = Plan(), [item for item in cluster.running("mlu_plugin") if item.revision]
    unused = [item.name for item in ours if item.name.removeprefix(f"{NAME}-") not in in_use]
    if unused:
        access = [{key: item[key] for key in ("apiVersion", "kind", "metadata")} for item in _access()] * (not in_use)
        daemon_sets = [
            {"apiVersion": "apps/v1", "kind": "DaemonSet", "metadata": {"name": name, "namespace": NAMESPACE}}
            for name in unused
        ]
        result.add(
            "remove_mlu_plugin",
            f"remove the DaemonSet {listing(unused)}",
            definitions=access + daemon_sets,
            state="absent",
        )
    return result


def _access() -> list[Json]:
    rbac, metadata = "rbac.authorization.k8s.io", {"name": NAME, "labels": OURS}
    rule = {"apiGroups": [""], "resources": ["nodes", "pods"], "verbs": ["get", "list", "watch", "update", "patch"]}
    binding = {
        "roleRef": {"apiGroup": rbac, "kind": "ClusterRole", "name": NAME},
        "subjects": [{"kind": "ServiceAccount", "name": NAME, "namespace": NAMESPACE}],
    }
    return [
        {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {**metadata, "namespace": NAMESPACE}},
        {"apiVersion": f"{rbac}/v1", "kind": "ClusterRole", "metadata": metadata, "rules": [rule]},
        {"apiVersion": f"{rbac}/v1", "kind": "ClusterRoleBinding", "metadata": metadata, **binding},
    ]


def _daemon_set(fleet: FleetSettings, settings: Settings) -> Json:
    name, mode = configuration(settings), settings.mlu_mode or "default"
    by_mode = {
        "env-share": [f"--virtualization-num={settings.mlu_virtualization_num}"],
        "dynamic-smlu": [f"--min-dsmlu-unit={SMLU_UNIT_MB}"],
    }
    mounts = MOUNTS | ({"/etc/cambricon": "/etc/cambricon"} if mode == "dynamic-smlu" else {})
    labels = {"app": NAME, MLU_CONFIG: name}
    container = {
        "name": "device-plugin",
        "image": fleet.mlu_plugin_image,
        "imagePullPolicy": "IfNotPresent",
        "command": ["/usr/bin/k8s-device-plugin"],
        "args": [
            f"--mode={mode}",
            *by_mode.get(mode, []),
            "--cnmon-path=/usr/bin/cnmon",
            *["--enable-device-type"] * settings.mlu_device_type,
        ],
        "env": [{"name": "NODE_NAME", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}}],
        "securityContext": {"privileged": True},
        "livenessProbe": {
            "httpGet": {"path": "/healthz", "port": 30107},
            "initialDelaySeconds": 60,
            "periodSeconds": 30,
            "failureThreshold": 6,
        },
        "resources": {"requests": {"cpu": "30m", "memory": "64Mi"}, "limits": {"cpu": "1", "memory": "2Gi"}},
        "volumeMounts": [{"name": f"host-{index}", "mountPath": path} for index, path in enumerate(mounts.values())],
    }
    pod = {
        "containers": [container],
        "volumes": [{"name": f"host-{index}", "hostPath": {"path": path}} for index, path in enumerate(mounts)],
        # The label alone decides where it runs, so taints on nodes with cards need no listing.
        "nodeSelector": {MLU_CONFIG: name},
        "tolerations": [{"operator": "Exists"}],
        "serviceAccountName": NAME,
        "priorityClassName": "system-node-critical",
        "hostPID": True,
        "hostIPC": True,
    }
    spec = {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}}
    metadata = {
        "name": f"{NAME}-{name}",
        "namespace": NAMESPACE,
        "labels": OURS,
        "annotations": {PREFIX + "revision": digest(spec)},
    }
    return {"apiVersion": "apps/v1", "kind": "DaemonSet", "metadata": metadata, "spec": spec}
