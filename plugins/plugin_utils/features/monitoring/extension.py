"""Monitoring's part in a run."""

from pathlib import Path

from ...config.settings import FleetSettings
from ...core import local_files
from ...core.steps import Phase, Plan, Tag
from ...host.extension import ClusterLink, ClusterWork, Extension
from ...host.fleet import Fleet, FleetPlan
from ...host.vendor import Prover
from ...kube.cluster import Cluster
from ...kube.nodes import COUNT_LABEL
from ...steps.objects import RemoveObjects
from ...steps.verify import Verify
from . import dashboards
from .dashboards import UserDashboards
from .exporters import exporters, running
from .plan import plan
from .read import MonitoringState, read, state_of
from .settings import ExporterSwitches, MonitoringSettings


class RemoveMonitoring(RemoveObjects):
    name = "remove_monitoring"


class Monitoring(Extension):
    sections = (MonitoringSettings, ExporterSwitches)
    api_groups = (r"monitoring\.coreos",)

    def read_controller(self, settings: FleetSettings, secrets_given: frozenset[str]) -> UserDashboards:
        return dashboards.read_all(settings.of(MonitoringSettings).dashboards)

    def read_cluster(self, link: ClusterLink, cluster: Cluster) -> MonitoringState:
        return read(link.kube, cluster, may_be_acp=link.settings.operator_delivery == "olm")

    def plan_cluster(self, fleet: Fleet, result: FleetPlan) -> None:
        if Tag.MONITORING in fleet.run.tags and fleet.hosts:
            settings = fleet.settings.of(MonitoringSettings)
            changing = _exporters_change(fleet, result) or _counts_change(fleet, result)
            result.cluster.merge(plan(settings, fleet.cluster, fleet.run, changing))

    def plan_cluster_removal(self, fleet: Fleet, result: FleetPlan) -> Plan:
        state = state_of(fleet.cluster)
        definitions = [item.definition() for item in state.removable()]
        return Plan(
            [RemoveMonitoring("remove our monitoring objects", definitions)] if definitions else [],
            notes=state.notes_on_kept(),
        )

    def finish(self, work: ClusterWork) -> None:
        """Write the dashboards as files, for a Grafana that has no sidecar."""
        folder = work.link.settings.of(MonitoringSettings).dashboard_dir
        if not folder or Tag.MONITORING not in work.run.tags or work.run.uninstalling or work.plan.problems:
            return
        # The exporters that this run started show only now.
        cluster = Cluster(workloads=work.link.workloads())
        for name, text in dashboards.files(cluster, work.run.controller.get(UserDashboards)).items():
            if local_files.update(Path(folder, name), text):
                work.waiter.say(f"wrote {folder}/{name}")
                work.changed = True


def _counts_change(fleet: Fleet, result: FleetPlan) -> bool:
    """The alerts hold each Node's proven count of chips."""
    for host in result.going(fleet.hosts) if running(fleet.cluster) and not fleet.run.reads_only else []:
        node, step = fleet.node_of(host), result.nodes[host.host].find(Verify)
        is_recorded = COUNT_LABEL in result.nodes[host.host].labels or (step and step.workload is Prover.POD)
        if node and is_recorded and node.known_chips != host.cards.chip_count:
            return True
    return False


def _exporters_change(fleet: Fleet, result: FleetPlan) -> bool:
    """An operator makes its DaemonSets only once a node is ready for them, so the nodes' steps count too."""
    tags = {step.traits.tag for item in (result.cluster, *result.nodes.values()) for step in item.during(*Phase)}
    wanted = fleet.settings.of(ExporterSwitches).wanted_exporters
    return any(
        (exporter.name in wanted) != bool(fleet.cluster.running(exporter.component))
        for exporter in exporters()
        if fleet.of_vendor(exporter.vendor) and tags.intersection(exporter.tags)
    )
