from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import Any

from ..module_utils.base import transport
from ..plugin_utils.action_base import ProvisionAction, show
from ..plugin_utils.bundle import manifest, programs
from ..plugin_utils.errors import InputError, ProvisionError
from ..plugin_utils.model import Failure, Json, Problem
from ..plugin_utils.plan.charts import in_registry


class ActionModule(ProvisionAction):
    FOR_FLEET = True

    def act(self, **_: Any) -> Json:
        own = self.read_settings()
        settings = own.fleet
        if not settings.bundle or not settings.image_registry:
            raise InputError("Name the bundle in npu_bundle, and the registry in npu_image_registry")
        copied, problems = [], []
        with transport.through(own.route):
            for image, folder in manifest.load(settings.bundle).images.items():
                source = f"dir:{Path(settings.bundle, folder)}" if folder else f"docker://{image}"
                target = in_registry(image, settings.image_registry)
                try:
                    copied += [target] * self._copy(source, target)
                except ProvisionError as error:
                    fix = "run `skopeo login` or set npu_ca_file; remove a damaged folder and run download.yml"
                    problems.append(Problem("image", f"{image} ({source}): {error}", f"it as {target}", fix))
        if problems:
            raise Failure(*problems)
        return {"changed": bool(copied), "copied": copied}

    def _copy(self, source: str, target: str) -> bool:
        wanted = programs.image_manifest(source)
        with suppress(ProvisionError):
            if programs.image_manifest(f"docker://{target}") == wanted:
                return False
        show(f"{'would copy' if self._task.check_mode else 'copying'} {target}")
        if not self._task.check_mode:
            programs.copy_image(source, f"docker://{target}")
        return True
