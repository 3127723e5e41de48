"""Plans the removal of Ascend's side of the cluster."""

from dataclasses import dataclass

from ....core.findings import listing
from ....core.names import Json
from ....core.steps import Plan
from ....host.extension import ClusterStep, ClusterWork
from ....kube.cluster import Reference
from ....steps.objects import RemoveObjects
from ..choices import Choices
from .components import NFD
from .helm_releases import UNREADABLE
from .olm_state import wanted_csv
from .reading import WHITELIST, AscendCluster
from .steps import in_global_cluster

# Removing this release would delete every job of its kinds.
KEPT_RELEASE = "mindcluster-crds"


class RemoveOperator(RemoveObjects):
    name = "remove_objects"


class RemovePlugins(RemoveObjects):
    name = "remove_plugins"

    def begin(self, work: ClusterWork) -> Json:
        return in_global_cluster(work, self.arguments())


class RemoveWhitelist(ClusterStep):
    name = "remove_whitelist"
    traits = RemoveObjects.traits

    def begin(self, work: ClusterWork) -> None:
        work.link.kube.delete(WHITELIST)
        work.changed = True


@dataclass(frozen=True)
class ReleaseName:
    name: str
    namespace: str


@dataclass(frozen=True)
class RemoveReleases(ClusterStep):
    name = "remove_releases"
    task_file = "remove_releases.yml"
    traits = RemoveObjects.traits

    releases: list[ReleaseName]


class RemoveRecord(RemoveObjects):
    name = "remove_record"


def plan(choices: Choices, own: AscendCluster) -> Plan:
    result = Plan(RemoveOperator.of(_operator_objects(choices, own)))
    plugins = [item.reference for item in own.platform.installed] if own.platform else []
    result.steps += RemovePlugins.of(_ours(*plugins))
    if _ours(own.whitelist):
        result.add(RemoveWhitelist("remove the ImageWhiteList ascend-driver"))
    releases = [item for item in own.releases.values() if item.ours and item.name != KEPT_RELEASE]
    if any(item.status == UNREADABLE for item in releases):
        result.block("rights", "we may not read Helm's Secrets", "that right", "bind the ClusterRole npuops-charts")
    if releases:
        releases.sort(key=lambda item: item.name == NFD)
        summary = f"remove the Helm release {listing(item.name for item in releases)}"
        result.add(RemoveReleases(summary, [ReleaseName(item.name, item.namespace) for item in releases]))
    if own.record and KEPT_RELEASE not in own.releases:
        result.steps += RemoveRecord.of([own.record])
    return result


def _operator_objects(choices: Choices, own: AscendCluster) -> list[Reference]:
    # A form must be gone before the operator that clears up after it.
    objects = _ours(*(form.reference for form in (own.control, own.policy) if form), own.rule, own.runtime_class)
    subscription, csv = own.olm.subscription, wanted_csv(choices, own.olm)
    if subscription and subscription.reference.ours:
        # The Subscription shows that the CSV is ours, so the CSV goes first. It goes again, as OLM may bring it back.
        csvs = [csv.reference] if csv else []
        objects += [*csvs, subscription.reference, *csvs]
    return objects + _ours(*own.olm.operator_groups)


def _ours(*references: Reference | None) -> list[Reference]:
    return [item for item in references if item and item.ours]
