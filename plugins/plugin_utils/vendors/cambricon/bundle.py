"""Cambricon's share of an offline bundle."""

from ...config.settings import Settings
from ...core.errors import InputError
from ...core.names import Json
from ...host.bundling import Bundler, Contents, Held, Request
from .settings import CambriconFleetSettings, CambriconSettings, driver_release


class CambriconBundler(Bundler):
    chip_prefix = "mlu"
    manifest_key = "mlu_packages"

    def contents(self, settings: Settings, request: Request) -> Contents:
        if not request.chips:
            return Contents()
        packages = [item for item in settings.of(CambriconSettings).mlu_packages if item.arch in ("", *request.archs)]
        if not packages:
            raise InputError(
                "npu_download_chips has an MLU, and npu_mlu_packages has no package for those architectures"
            )
        # A URL can hold a signature, and is of no use offline.
        record = [
            {"package": item.package, "version": item.version, "sha256": item.sha256, "url": ""} for item in packages
        ]
        fleet = settings.of(CambriconFleetSettings)
        return Contents(packages, record, images=list(filter(None, (fleet.mlu_plugin_image, fleet.mlu_exporter_image))))

    def values_from(self, held: Held) -> Json:
        return {"mlu_packages": [driver_release(**entry) for entry in held.record]} if held.record else {}
