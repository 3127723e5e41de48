"""The variables of bundles and the mirror."""

import re
from dataclasses import dataclass
from typing import ClassVar

from ...config import checks
from ...config.section import Section
from ...core.errors import InputError
from ...core.names import Json


def _os_folders(folders: Json) -> dict[str, str]:
    for system in folders:
        if not re.fullmatch(r"\w[\w.-]*-[\w.]+-(aarch64|x86_64)", str(system), re.ASCII):
            raise InputError(
                f"{system!r} is not os-release's ID and VERSION_ID with the architecture, as in ubuntu-22.04-aarch64"
            )
    return {system.lower(): str(folder) for system, folder in folders.items()}


@dataclass(frozen=True)
class BundleSettings(Section):
    CHECKS: ClassVar[Json] = {
        "mirror_address": checks.shape(r"[\w.:-]+", "an address or a host name"),
        "download_os_packages": _os_folders,
        "download_images": checks.image_reference,
    }

    mirror_address: str
    mirror_port: int
    mirror_state: str
    download_chips: list[str]
    download_archs: list[str]
    download_versions: list[str]
    download_os_packages: dict[str, str]
    download_images: list[str]
    download_save_images: bool
