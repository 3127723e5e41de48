from __future__ import annotations

from pathlib import Path
from typing import Any

from ..plugin_utils import local_files
from ..plugin_utils.action_base import ProvisionAction, show
from ..plugin_utils.cluster.read import read_cluster
from ..plugin_utils.model import Failure, Json
from ..plugin_utils.plan import monitoring


class ActionModule(ProvisionAction):
    FOR_FLEET = True
    _supports_check_mode = False

    def act(self, **_: Any) -> Json:
        if self.fleet.plan.problems or self.fleet.problems:
            return {"write": [], "remove": []}
        settings, run = self.choices.settings, self.fleet.run
        # The exporters that this run started show only now.
        cluster = read_cluster(self.kube, settings)
        plan = monitoring.plan(settings, cluster, run)
        if plan.problems:
            raise Failure(*plan.problems)
        files = monitoring.dashboard_files(cluster, run) if settings.dashboard_dir else {}
        written = [name for name, text in files.items() if local_files.update(Path(settings.dashboard_dir, name), text)]
        for name in written:
            show(f"cluster: wrote {settings.dashboard_dir}/{name}")
        step = plan.arguments().get("monitoring", {"write": [], "remove": []})
        return {**step, "changed": bool(written), "access": settings.access}
