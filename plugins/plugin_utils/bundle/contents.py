"""Decides what goes into a bundle."""

from __future__ import annotations

from dataclasses import dataclass

from .. import versions
from ..chips import normalize_arch, normalize_chip
from ..errors import InputError
from ..plan.mindcluster import version_in_name
from ..plan.packages import place_of
from ..release_sources import Release, package_arch
from ..releases import Catalog
from ..settings import Settings


@dataclass(frozen=True)
class Chart:
    variable: str
    source: str
    version: str = ""
    sha256: str = ""


def ascend_chips(settings: Settings) -> list[str]:
    if not settings.download_chips or not settings.download_archs:
        raise InputError("Name the chips in npu_download_chips, such as 910b,310p,mlu370, and npu_download_archs")
    return [normalize_chip(chip) for chip in settings.download_chips if not chip.lower().startswith("mlu")]


def releases(settings: Settings) -> list[Release]:
    catalog, switches = (
        Catalog.load(settings.releases, settings.releases_config, settings.package_checksums),
        settings.fleet.switches,
    )
    wanted = [*settings.download_versions, *filter(None, [settings.driver_version])]
    chosen = []
    for arch in map(normalize_arch, settings.download_archs):
        for chip in ascend_chips(settings):
            drivers = [catalog.select(chip, arch, version) for version in wanted] or [catalog.select(chip, arch)]
            bare = (driver.version for driver in drivers if driver.package.endswith(".run"))
            chosen += [*drivers, *filter(None, (catalog.find(chip, arch, version, "firmware") for version in bare))]
        if chosen and switches["runtime"]:
            paired = settings.fleet.operator_delivery == "mindcluster" and version_in_name(
                settings.fleet.mindcluster_package
            )
            default = paired if paired and catalog.find("", arch, paired, "runtime") else None
            chosen.append(catalog.select("", arch, settings.runtime_version or default, "runtime"))
        if chosen and (switches["mindio_tft"] or switches["mindio_acp"]):
            chosen.append(catalog.select("", arch, settings.mindio_version or None, "mindio"))
    return sorted(dict.fromkeys(chosen), key=lambda release: versions.sort_key(release.version))


def mlu_releases(settings: Settings) -> list[Release]:
    if len(ascend_chips(settings)) == len(settings.download_chips):
        return []
    archs = [None, *map(normalize_arch, settings.download_archs)]
    fitting = [item for item in settings.mlu_packages if package_arch(item["package"]) in archs]
    if not fitting:
        raise InputError("npu_download_chips has an MLU, and npu_mlu_packages has no package for those architectures")
    return [Release("driver", "", "", **item) for item in fitting]


def source_of(settings: Settings, release: Release) -> str:
    kind, source = place_of(settings, release)
    if kind == "node" or not source:
        raise InputError(
            f"No URL is known for {release.package}. Give it one, or set npu_packages_source to a mirror or controller"
        )
    if not release.sha256:
        raise InputError(f"The vendor pins no sha256 for {release.package}. Put it in npu_package_checksums")
    return source


def charts(settings: Settings) -> list[Chart]:
    fleet = settings.fleet
    nfd = Chart("nfd_chart", fleet.nfd_chart, fleet.nfd_chart_version)
    by_delivery = {
        "olm": [nfd] * ("nfd_chart" in fleet.given),
        "helm": [nfd, Chart("operator_chart", fleet.operator_chart, fleet.operator_version)],
        "mindcluster": [Chart("mindcluster_package", fleet.mindcluster_package, sha256=fleet.mindcluster_sha256)],
    }
    wanted = by_delivery.get(fleet.operator_delivery, []) if ascend_chips(settings) else []
    if (
        wanted
        and fleet.operator_delivery == "mindcluster"
        and not (fleet.mindcluster_package and fleet.mindcluster_sha256)
    ):
        raise InputError("The delivery mindcluster needs npu_mindcluster_package and npu_mindcluster_sha256")
    return wanted
