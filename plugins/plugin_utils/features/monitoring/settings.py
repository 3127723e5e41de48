"""The variables of scraping, alerts and dashboards."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from ...config import checks
from ...config.section import Section
from ...core.names import Json
from .exporters import exporters


def _alert_names(names: list[str]) -> list[str]:
    known = {alert.name.lower(): alert.name for exporter in exporters() for alert in exporter.alerts}
    return [known[checks.choose(name, known, "one of our alerts")] for name in names]


@dataclass(frozen=True)
class MonitoringSettings(Section):
    FOR_FLEET = True
    CHECKS: ClassVar[Json] = {
        **dict.fromkeys(("monitoring_labels", "prometheus_pod_labels", "dashboard_labels"), checks.label_values),
        **dict.fromkeys(("dashboards", "dashboard_dir"), checks.controller_path),
        "monitoring_namespace": checks.dns_label,
        "alerts_disabled": _alert_names,
    }

    monitoring_enabled: bool
    monitoring_namespace: str
    monitoring_labels: dict[str, str]
    prometheus_pod_labels: dict[str, str]
    alert_temperature: int
    alerts_disabled: list[str]
    dashboards: list[str]
    dashboard_labels: dict[str, str]
    dashboard_dir: str


@dataclass(frozen=True)
class ExporterSwitches(Section):
    """What the vendors' own variables say of their exporters."""

    wanted_exporters: frozenset[str]

    @classmethod
    def derive(cls, values: Mapping[str, Any]) -> Json:
        wanted = (item.name for item in exporters() if all(values[name] for name in item.variables))
        return {"wanted_exporters": frozenset(wanted)}
