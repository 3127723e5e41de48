"""Builds a bundle, and skips what it already has."""

from __future__ import annotations

import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path

from ...module_utils.engines.images import full_reference
from ...module_utils.system import package_store
from .. import local_files, validation
from ..errors import InputError
from ..model import digest
from ..release_sources import Release
from ..settings import Settings
from . import contents, fetching, manifest, programs
from .manifest import MEMBER, Manifest

COLLECTIONS = ("kubernetes.core", "npuops.provision")


class Builder:
    def __init__(self, settings: Settings, scratch: Path, say: Callable[[str], None], pretend: bool) -> None:
        self._settings, self._scratch, self._say, self._pretend = settings, scratch, say, pretend
        self.folder = Path(settings.fleet.bundle or "npuops-bundle").absolute()
        self.manifest, self._earlier = Manifest(), Manifest()
        self.added: list[str] = []
        # Without its manifest a bundle loses only the knowledge of which charts it has.
        with suppress(InputError):
            self._earlier = manifest.load(str(self.folder))

    def build(self) -> None:
        settings, held = self._settings, self.manifest
        releases, mlu, charts = contents.releases(settings), contents.mlu_releases(settings), contents.charts(settings)
        sources = {release: contents.source_of(settings, release) for release in releases + mlu}
        systems = {system: fetching.os_files(folder) for system, folder in settings.download_os_packages.items()}
        for release, source in sources.items():
            self._add_package(release, source)
        # A URL can hold a signature, and is of no use offline.
        held.releases = [asdict(release) | {"url": ""} for release in releases]
        held.mlu_packages = [
            {key: getattr(item, key) for key in ("package", "version", "sha256")} | {"url": ""} for item in mlu
        ]
        held.charts = {chart.variable: self._add_chart(chart) for chart in charts}
        held.operator_uploads = [self._add_file("operator", path) for path in settings.fleet.operator_uploads]
        for system, files in systems.items():
            origin = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files]
            held.os_packages[system] = self._add(f"packages/os-{system}.zip", origin, partial(fetching.archive, files))
        for name in COLLECTIONS:
            folder, info = programs.installed_collection(name)
            path = f"collections/{name.replace('.', '-')}-{info['version']}.tar.gz"
            self._add(path, info["version"], partial(programs.build_collection, folder, info))
        if not self._pretend:
            self._add_images(bool(mlu))
            self.added += [manifest.NAME] * local_files.update(self.folder / manifest.NAME, held.text())

    def _add(self, path: str, origin: object, make: Callable[[Path], object], sha256: str = "") -> str:
        """With no sha256 to go by, a file counts as had if it is whole and came from the same origin."""
        if not MEMBER.fullmatch(path):
            raise InputError(
                f"{Path(path).name!r} cannot go into a bundle. Use only letters, digits and . _ + - in its name"
            )
        target, earlier = self.folder / path, self._earlier.files.get(path, {})
        expected = sha256 or (earlier["sha256"] if earlier.get("origin") == digest(origin) else "")
        if not (expected and target.is_file() and package_store.sha256_of(target) == expected):
            self.added.append(path)
            self._say(f"{'would add' if self._pretend else 'adding'} {path}")
            if self._pretend:
                return path
            target.parent.mkdir(parents=True, exist_ok=True)
            make(target)
            expected = sha256 or package_store.sha256_of(target)
        self.manifest.files[path] = {"sha256": expected, "size": target.stat().st_size, "origin": digest(origin)}
        return path

    def _add_package(self, release: Release, source: str) -> None:
        fetch = partial(fetching.fetch, source, sha256=release.sha256)
        self._add(f"packages/{release.package}", release.sha256, fetch, release.sha256)

    def _add_file(self, folder: str, source: str, sha256: str = "") -> str:
        if not Path(source).is_file():
            raise InputError(f"There is no file {source} on the controller")
        sha256 = sha256 or package_store.sha256_of(Path(source))
        return self._add(
            f"{folder}/{Path(source).name}", sha256, partial(fetching.fetch, source, sha256=sha256), sha256
        )

    def _add_chart(self, chart: contents.Chart) -> str:
        if "://" not in chart.source:
            return self._add_file("charts", chart.source, chart.sha256)

        def pull(target: Path) -> None:
            shutil.move(programs.pull_chart(chart.source, chart.version, self._scratch), target)

        return self._add(f"charts/{chart.variable}.tgz", (chart.source, chart.version), pull)

    def _add_images(self, with_mlu: bool) -> None:
        settings, fleet = self._settings, self._settings.fleet
        own = [*settings.download_images, settings.validation_image or validation.GUIDE_IMAGE]
        images = set(filter(None, own + [fleet.mlu_plugin_image, fleet.mlu_exporter_image] * with_mlu))
        for variable, name in self.manifest.charts.items():
            path = self.folder / name
            for chart in package_store.extract(path, self._scratch, ".tgz") if path.suffix == ".zip" else [path]:
                images |= programs.chart_images(chart, {} if variable == "nfd_chart" else fleet.helm_values)
        names = sorted(set(map(full_reference, images)))
        text = "".join(f"{name}\n" for name in names)
        self._add("images.txt", text, lambda target: local_files.update(target, text))
        self.manifest.images = {name: self._save_image(name) if settings.download_save_images else "" for name in names}

    def _save_image(self, image: str) -> str:
        path = f"images/{digest(image)}"
        target, unfinished = self.folder / path, self.folder / f"{path}.partial"
        if not target.is_dir():
            self._say(f"adding {image}")
            self.added.append(image)
            target.parent.mkdir(exist_ok=True)
            programs.copy_image(f"docker://{image}", f"dir:{unfinished}")
            unfinished.rename(target)
        return path
