from __future__ import annotations

import time
from collections import defaultdict
from pathlib import Path
from typing import Any

from ..plugin_utils import local_files, summary
from ..plugin_utils.action_base import ProvisionAction, as_problems, show
from ..plugin_utils.cluster.state import Cluster
from ..plugin_utils.errors import ProvisionError
from ..plugin_utils.flavors.placement import Usage
from ..plugin_utils.flavors.read import read_usage
from ..plugin_utils.model import Json, listing
from ..plugin_utils.observation import Observation
from ..plugin_utils.report import findings, formats

COLUMNS = ("host", "node", "status", "driver", "wanted_driver", "detail")
ROWS_SHOWN = 50


class ActionModule(ProvisionAction):
    FOR_FLEET = True

    def act(self, **_: Any) -> Json:
        settings = self.read_settings(only="npu_report")
        cluster = self.store.get("cluster", (Cluster(), []))[0]
        usage, rows, working = self._usage(cluster), [], False
        for host in self.fleet.hosts:
            progress, seen = self.store.get(f"run {host}"), self.store.get(f"seen {host}")
            observed = seen if isinstance(seen, Observation) else None
            rows.append(findings.node_row(progress, observed, cluster.nodes.get(progress.node), usage[progress.node]))
            working |= progress.vendor == "ascend" and bool(rows[-1]["driver"] and progress.node)
        now = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime())
        report = findings.whole(rows, findings.cluster_row(self.fleet, cluster, rows, working), now)
        for name, content in formats.files(report).items():
            local_files.update(Path(settings.report_dir, name), content)
        troubled = [row for row in report["nodes"] if row["problems"]]
        self._show(report, troubled, settings.report_dir)
        failing = [row["host"] for row in troubled if row["status"] == "failing"]
        names = [row["host"] for row in troubled] + ["the cluster"] * bool(report["cluster"]["problems"])
        return {
            "summary": {**report, "nodes": {row["host"]: row for row in troubled}, "folder": settings.report_dir},
            "support": failing * settings.support_bundles,
            "failure": f"Not as the inventory asks: {listing(names, 20)}"
            * (bool(names) and settings.report_fail_on_drift),
        }

    def _usage(self, cluster: Cluster) -> dict[str, Usage]:
        try:
            if cluster.nodes:
                return read_usage(self.kube)
        except ProvisionError as error:
            self.fleet.plan.problems += as_problems(error)
        return defaultdict(Usage)

    def _show(self, report: Json, troubled: list[Json], folder: str) -> None:
        rows = [row | {"detail": ", ".join(item["code"] for item in row["problems"])} for row in troubled[:ROWS_SHOWN]]
        counts = ", ".join(f"{count} {status}" for status, count in report["totals"]["hosts"].items() if count)
        lines = [f"cluster: {item['found']}" for item in report["cluster"]["problems"]]
        show("\n".join([summary.table(rows, COLUMNS)] * bool(rows) + lines + [f"{counts}. See {folder}/report.html"]))
