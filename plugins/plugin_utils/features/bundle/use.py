"""Points a host's settings at the offline bundle, and at the mirror that serves it."""

from collections.abc import Callable
from pathlib import Path

from ...config.settings import Settings
from ...core.errors import InputError
from ...core.findings import Problem
from ...core.names import Json
from ...host.bundling import Bundler, Held, HeldFile
from ...host.observation import Probe
from . import manifest
from .manifest import Manifest
from .settings import BundleSettings


def applied(settings: Settings, address_of: Callable[[str], str]) -> Settings:
    """`address_of` gives a host's address in the inventory, or nothing if the host is not there."""
    if settings.mirror_host:
        settings = _through_mirror(settings, address_of)
    return _from_bundle(settings, settings.fleet.bundle) if settings.fleet.bundle else settings


def check(bundle: str) -> tuple[list[Problem], dict[str, Probe]]:
    """Its damage, and each file by its path, so that preflight does not read it again."""
    held = manifest.load(bundle)
    probes = {str(Path(bundle, name)): Probe(entry.sha256) for name, entry in held.files.items()}
    return manifest.damage(bundle, held), probes


def _through_mirror(settings: Settings, address_of: Callable[[str], str]) -> Settings:
    own = settings.of(BundleSettings)
    address = own.mirror_address or address_of(settings.mirror_host)
    if not address:
        raise InputError(
            f"npu_mirror_host: {settings.mirror_host} is not in the inventory; in a job slice, set npu_mirror_address"
        )
    host = f"[{address}]" if ":" in address else address
    return settings.changed(
        packages_source=f"http://{host}:{own.mirror_port}",
        packages_by_hash=True,
        no_proxy=[*settings.no_proxy, address],
    )


def _from_bundle(settings: Settings, folder: str) -> Settings:
    """The bundle's releases and charts replace those of the inventory, which an air-gapped site cannot reach."""
    held = manifest.load(folder)
    values: Json = {
        "given": settings.fleet.given | held.charts.keys(),
        "os_archives": {
            system: {"package": Path(path).name, "sha256": held.files[path].sha256}
            for system, path in held.os_packages.items()
        },
    }
    if settings.packages_source in ("online", "controller"):
        values |= {"packages_source": "controller", "packages_dir": str(Path(folder, "packages"))}
    try:
        for bundler in manifest.bundlers():
            values |= bundler.values_from(_share_of(bundler, folder, held))
    except TypeError as error:
        raise InputError(f"npu_bundle: {folder}/{manifest.NAME} is altered ({error}). Copy it again") from error
    return settings.changed(**values)


def _share_of(bundler: Bundler, folder: str, held: Manifest) -> Held:
    charts = {
        variable: HeldFile(str(Path(folder, path)), held.files[path].sha256)
        for variable, path in held.charts.items()
        if variable in bundler.chart_variables
    }
    return Held(held.records[bundler.manifest_key], charts, [str(Path(folder, path)) for path in held.operator_uploads])
