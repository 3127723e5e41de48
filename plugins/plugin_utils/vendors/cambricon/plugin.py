"""Plans Cambricon's device plugin and exporter: one DaemonSet of each for each configuration in the fleet."""

from __future__ import annotations

import re

from .. import datafile, versions
from ..cluster.state import Cluster
from ..model import PREFIX, Plan, listing
from ..observation import Observation
from ..settings import FleetSettings
from . import mlu_workloads
from .cambricon import configuration
from .mlu_workloads import NAMES, NAMESPACE

HAMI = "hami-scheduler"
BUILDERS = {"mlu_plugin": mlu_workloads.plugin, "mlu_exporter": mlu_workloads.exporter}


def components(settings: FleetSettings) -> list[str]:
    return ["mlu_plugin", *["mlu_exporter"] * bool(settings.mlu_exporter_image and settings.switches["exporter"])]


def plan(settings: FleetSettings, cluster: Cluster, hosts: list[Observation]) -> Plan:
    result = Plan()
    if not settings.mlu_plugin_image:
        fix = "build it from Cambricon's source, and name it in npu_mlu_plugin_image"
        result.block("mlu-image", "no image for the device plugin, which Cambricon does not publish", "yours", fix)
    if any(host.settings.mlu_mode == "dynamic-smlu" for host in hosts) and not settings.mlu_scheduler:
        _check_hami(cluster, result)
    configurations = {configuration(host.settings): host.settings for host in hosts}.values()
    definitions = []
    for component in components(settings):
        for other in [item for item in cluster.running(component) if not item.revision][:1]:
            found = f"Cambricon's {component.removeprefix('mlu_')} is already installed, as {other}"
            result.block("already-installed", found, "one owner for it", "remove that one")
        present = {item.name: item.revision for item in cluster.running(component)}
        changed = [
            item
            for item in (BUILDERS[component](settings, each) for each in configurations)
            if present.get(item["metadata"]["name"]) != item["metadata"]["annotations"][PREFIX + "revision"]
        ]
        definitions += mlu_workloads.support(component) * bool(changed) + changed
    if definitions:
        names = listing(item["metadata"]["name"] for item in definitions if item["kind"] == "DaemonSet")
        result.add("mlu_plugin", f"apply the DaemonSet {names}", definitions=definitions)
    return result


def _check_hami(cluster: Cluster, result: Plan) -> None:
    last = table("cambricon")["last_hami"]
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


def plan_removal(cluster: Cluster, in_use: set[str], wanted: list[str]) -> Plan:
    """Our DaemonSets that no Node will use. Their account goes first, as only they show that it is there."""
    result, definitions, names = Plan(), [], []
    for component, prefix in NAMES.items():
        kept = in_use if component in wanted else set()
        ours = [item.name for item in cluster.running(component) if item.revision]
        unused = [name for name in ours if name.removeprefix(f"{prefix}-") not in kept]
        shared = mlu_workloads.support(component) if unused and not kept else []
        definitions += [{key: item[key] for key in ("apiVersion", "kind", "metadata")} for item in shared]
        definitions += [
            {"apiVersion": "apps/v1", "kind": "DaemonSet", "metadata": {"name": name, "namespace": NAMESPACE}}
            for name in unused
        ]
        names += unused
    if names:
        result.add(
            "remove_mlu_plugin", f"remove the DaemonSet {listing(names)}", definitions=definitions, state="absent"
        )
    return result
