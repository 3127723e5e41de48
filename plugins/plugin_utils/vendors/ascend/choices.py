"""Settles what must be the same across the fleet: versions, switches, and who owns the driver and the runtime."""

from __future__ import annotations

from collections import Counter
from dataclasses import fields

from ..cluster.state import Cluster
from ..model import Problem, listing
from ..observation import Observation
from ..settings import FleetSettings
from . import form, mindcluster, olm
from .cluster import is_somebody_elses
from .context import Choices






def settled_owner(settings: FleetSettings, cluster: Cluster) -> tuple[str, str]:
    """The driver's owner and why, or empty where preflight has to decide."""
    if not settings.has_operator:
        return "host", f"the delivery {settings.operator_delivery} has no operator"
    if settings.driver_owner:
        return settings.driver_owner, "npu_driver_owner says so"
    if cluster.policy:
        return "operator" if form.managed(cluster.policy)[
            "driver"
        ] else "host", "the cluster's NPUClusterPolicy has it so"
    return "", ""


def driver_versions(hosts: list[Observation]) -> Counter[str]:
    """The version that each host would get if it were bare. A host that asks for an unknown one fails alone."""
    found = (
        host.catalog.find(host.cards.chip, host.facts["arch"], host.settings.driver_version or None) for host in hosts
    )
    return Counter(release.patch_of or release.version for release in found if release)


def choose(
    settings: FleetSettings, cluster: Cluster, hosts: list[Observation], driver_owner: str, upgrading: bool
) -> Choices:
    in_policy = form.managed(cluster.policy) if cluster.policy and settings.has_operator else {}
    switches = dict(settings.switches)
    if in_policy and is_somebody_elses(cluster):
        switches |= {
            key: in_policy[key] for key in switches if key != "runtime" and f"{key}_enabled" not in settings.given
        }
    if not switches["runtime"]:
        runtime_owner = ""
    elif not settings.has_operator:
        runtime_owner = "host"
    elif in_policy:
        runtime_owner = settings.runtime_owner or ("operator" if in_policy["runtime"] else "host")
    else:
        runtime_owner = settings.runtime_owner or driver_owner
    operator_version = olm.operator_version(settings, cluster, upgrading) if settings.operator_delivery == "olm" else ""
    version = form.driver_version(cluster.policy) if in_policy.get("driver") else ""
    commonest = [name for name, __ in driver_versions(hosts).most_common(1)]
    if upgrading and any(host.settings.driver_version for host in hosts):
        version = next(iter(driver_versions([host for host in hosts if host.settings.driver_version])), version)
    by_operator = driver_owner == "operator"
    return Choices(
        settings,
        driver_owner,
        runtime_owner,
        operator_version,
        driver_version=next(filter(None, [version, *commonest]), "") if by_operator else "",
        prebuilt_driver=by_operator and olm.has_prebuilt_driver(operator_version),
        mindcluster_version=mindcluster.mindcluster_version(settings, cluster, upgrading)
        if settings.operator_delivery == "mindcluster"
        else "",
        ascend=bool(hosts),
        upgrading=upgrading,
        switches={"driver": by_operator, **switches, "runtime": runtime_owner == "operator"},
    )


