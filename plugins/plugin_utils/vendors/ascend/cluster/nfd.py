"""Plans Node Feature Discovery: the one that is there, ACP's plugin, or its chart."""

import re

from ....config.run import Run
from ....core import versions
from ....core.findings import Problem
from ....core.names import OURS, Json
from ....core.steps import Plan
from ....host.extension import ClusterWork
from ....kube.cluster import Cluster
from ..choices import Choices
from ..settings import AscendFleetSettings
from . import reading
from .charts import InstallReleases, WantedRelease, add_release, image_values
from .components import NFD
from .platform import MODULE_NAME, PLUGIN_API, InstalledPlugin, OfferedPlugin, Platform
from .steps import ApplyWhatIsLeft, Milestone, before_nodes, in_global_cluster

NFD_MODULE = re.compile(r"(^|-)nfd($|-)|node-feature-discovery")


def has_nfd(cluster: Cluster) -> bool:
    return "NodeFeatureRule" in cluster.apis and any(item.kind == "DaemonSet" for item in cluster.running("nfd"))


def _platform(cluster: Cluster) -> Platform:
    return reading.of(cluster).platform or Platform()


def _nfd_among[Plugin: (OfferedPlugin, InstalledPlugin)](
    plugins: list[Plugin], settings: AscendFleetSettings
) -> list[Plugin]:
    """The module name of ACP's NFD plugin is unpublished, so it is looked for."""
    wanted = settings.nfd_module
    return [item for item in plugins if (item.name == wanted if wanted else NFD_MODULE.search(item.name))]


def is_offered(settings: AscendFleetSettings, cluster: Cluster) -> bool:
    return bool(_nfd_among(_platform(cluster).offered, settings))


def _not_offered(choices: Choices, cluster: Cluster) -> list[Problem]:
    if has_nfd(cluster) or is_offered(choices.settings, cluster):
        return []
    fix = "check the upload, or name the plugin's module in npu_nfd_module"
    return [Problem("no-nfd", "ACP offers no NFD plugin yet", "its ModuleConfig", fix)]


def _not_running(choices: Choices, cluster: Cluster) -> list[Problem]:
    phases = [item.phase for item in _nfd_among(_platform(cluster).installed, choices.settings) if item.phase]
    found = "no NFD worker that takes rules" + "".join(f"; its plugin is {phase}" for phase in phases)
    return [] if has_nfd(cluster) else [Problem("no-nfd", found, "NFD", "look at its pods and events")]


NFD_RUNS: Milestone = Milestone("Node Feature Discovery", _not_running)


class InstallNfdPlugin(ApplyWhatIsLeft):
    name = "nfd_plugin"
    # ACP makes the object again under a name of its own, so no UID of ours would hold.
    writes = ""
    traits = before_nodes()
    rests_on = (Milestone("ACP to offer its NFD plugin", _not_offered),)

    def begin(self, work: ClusterWork) -> Json | None:
        arguments = super().begin(work)
        return in_global_cluster(work, arguments) if arguments else None


class InstallNfdChart(InstallReleases):
    name = "nfd_chart"


def plan_nfd(settings: AscendFleetSettings, cluster: Cluster, run: Run) -> Plan:
    result, platform = Plan(), _platform(cluster)
    if has_nfd(cluster):
        return result
    offered = _nfd_among(platform.offered, settings)
    uploading = any(re.search("nfd|feature-discovery", path) for path in settings.operator_uploads)
    if cluster.running("nfd") and "NodeFeatureRule" not in cluster.apis:
        found = f"{cluster.running('nfd')[0]} serves no NodeFeatureRule"
        needed = "an NFD that takes rules, as we do not change its configuration"
        result.block("nfd-too-old", found, needed, "upgrade it")
    elif _nfd_among(platform.installed, settings):
        result.add(InstallNfdPlugin("wait for ACP's NFD plugin", []))
    elif offered or (uploading and platform.global_was_read):
        newest = sorted(offered, key=lambda plugin: versions.sort_key(plugin.version))[-1:]
        result.add(InstallNfdPlugin("install ACP's NFD plugin", [_module_info(platform, item) for item in newest]))
    elif reading.of(cluster).platform and "nfd_chart" not in settings.given:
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
        add_release(result, InstallNfdChart, cluster, run, WantedRelease(NFD, NFD, settings.nfd_chart, version, values))
    return result


def _module_info(platform: Platform, plugin: OfferedPlugin) -> Json:
    labels = {"cpaas.io/cluster-name": platform.cluster, MODULE_NAME: plugin.name, "cpaas.io/module-type": "plugin"}
    return {
        "apiVersion": PLUGIN_API,
        "kind": "ModuleInfo",
        "metadata": {"name": f"{platform.cluster}-{plugin.name}", "labels": OURS | labels},
        "spec": {"version": plugin.version, "config": {}},
    }
