from __future__ import annotations

import json
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ..module_utils.system.logs import collect
from ..plugin_utils import local_files
from ..plugin_utils.action_base import ProvisionAction, show
from ..plugin_utils.cluster import pods
from ..plugin_utils.cluster.client import KubeError
from ..plugin_utils.cluster.read import read_pods
from ..plugin_utils.cluster.state import query
from ..plugin_utils.model import Json
from ..plugin_utils.observation import Observation
from ..plugin_utils.report import support

POD_LINES = 2000


class ActionModule(ProvisionAction):
    def act(self, **_: Any) -> Json:
        settings = self.read_settings(only="npu_report")
        most = settings.support_bundle_mb * 2**20
        logs = {"problems.txt": "\n".join(map(str, self.progress.all_problems))}
        if isinstance(self.seen, Observation):
            logs |= self.link.call(partial(collect, vendor=self.progress.vendor, most_bytes=most), code="logs")
            facts = {key: self.seen.facts.get(key) for key in ("arch", "os_release", "kernel", "pci", "driver")}
            logs["facts.json"] = json.dumps(facts, indent=1)
        if self.progress.node:
            logs |= self._component_logs(most)
        path = Path(settings.report_dir, "support", f"{quote(self.host, safe='')}.tar.gz")
        local_files.update(path, support.pack(logs, most), 0o600)
        show(f"{self.host}: wrote {path}")
        return {}

    def _component_logs(self, most: int) -> dict[str, str]:
        """Only the vendors' pods; a user's own may log anything."""
        components = [item for item in self.store.get("cluster")[0].workloads if item.component]
        logs = {}
        for pod in (pod for pod in read_pods(self.kube, self.progress.node) if pods.belongs_to(pod, components)):
            for container in query("spec.[initContainers, containers][][].name", pod):
                try:
                    text = self.kube.request(
                        "GET", f"{pods.path_of(pod)}/log", container=container, tailLines=POD_LINES, limitBytes=most
                    ).decode(errors="replace")
                except KubeError as error:
                    text = str(error)
                logs[f"pods/{pods.name_of(pod)}/{container}.log"] = f"{pods.describe(pod)}\n{text}"
        return logs
