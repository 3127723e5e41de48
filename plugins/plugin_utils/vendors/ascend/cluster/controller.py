"""What the controller has for installing the cluster's side."""

import shutil
from dataclasses import dataclass, field
from pathlib import Path

from .....module_utils.system import package_store
from ....config.run import Run
from ..settings import AscendFleetSettings


@dataclass(frozen=True)
class Controller:
    programs: frozenset[str] = frozenset()
    # The files that the settings name and that exist. Only MindCluster's zip has its sha256 here.
    files: dict[str, str] = field(default_factory=dict)
    platform_login: bool = False


def of(run: Run) -> Controller:
    return run.controller.get(Controller) or Controller()


def read(settings: AscendFleetSettings, secrets_given: frozenset[str]) -> Controller:
    package = settings.mindcluster_package
    named = [*settings.operator_uploads, settings.operator_chart, settings.nfd_chart, package]
    present = [path for path in named if Path(path).is_file()]
    has_password = {"npu_platform_username", "npu_platform_password"} <= secrets_given
    return Controller(
        programs=frozenset(filter(shutil.which, ("helm", "violet"))),
        files={path: package_store.sha256_of(Path(path)) if path == package else "" for path in present},
        platform_login="npu_platform_token" in secrets_given or has_password,
    )
