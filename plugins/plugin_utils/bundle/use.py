"""Points a host's settings at the offline bundle, and at the mirror that serves it."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from ..release_sources import Release
from ..releases import Catalog
from ..settings import Settings
from . import manifest

ADVICE = "The bundle holds no other; add it with download.yml."


def applied(settings: Settings, mirror_address: str) -> tuple[Settings, Catalog]:
    """The bundle's releases and charts replace those of the inventory, which an air-gapped site cannot reach."""
    if mirror_address:
        host = f"[{mirror_address}]" if ":" in mirror_address else mirror_address
        source, direct = f"http://{host}:{settings.mirror_port}", [*settings.no_proxy, mirror_address]
        settings = replace(settings, packages_source=source, no_proxy=direct)
    folder = settings.fleet.bundle
    if not folder:
        return settings, Catalog.load(settings.releases, settings.releases_config, settings.package_checksums)
    held = manifest.load(folder)
    charts = {name: str(Path(folder, path)) for name, path in held.charts.items()}
    if "mindcluster_package" in charts:
        charts["mindcluster_sha256"] = held.files[held.charts["mindcluster_package"]]["sha256"]
    uploads = [str(Path(folder, path)) for path in held.operator_uploads] or settings.fleet.operator_uploads
    fleet = replace(settings.fleet, **charts, operator_uploads=uploads, given=settings.fleet.given | charts.keys())  # type: ignore[arg-type]
    pushed = settings.packages_source in ("online", "controller")
    archives = {
        system: {"package": Path(path).name, "sha256": held.files[path]["sha256"]}
        for system, path in held.os_packages.items()
    }
    try:
        releases = tuple(Release(**entry) for entry in held.releases)
    except TypeError as error:
        raise InputError(f"npu_bundle: {folder}/{manifest.NAME} is altered ({error}). Copy it again") from error
    return replace(
        settings,
        fleet=fleet,
        packages_source="controller" if pushed else settings.packages_source,
        packages_dir=str(Path(folder, "packages")) if pushed else settings.packages_dir,
        mlu_packages=held.mlu_packages or settings.mlu_packages,
        os_archives=archives,
    ), Catalog(releases, ADVICE)
