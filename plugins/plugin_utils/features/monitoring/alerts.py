"""Our alert rules, as Prometheus reads them."""

from ...core.names import Json
from .exporters import Alert, Exporter
from .settings import MonitoringSettings


def group(exporter: Exporter, jobs: list[str], settings: MonitoringSettings) -> Json:
    """`jobs` are those that scrape the exporter."""
    enabled = [alert for alert in exporter.alerts if alert.name not in settings.alerts_disabled]
    return {
        "name": f"npuops-{exporter.name}",
        "rules": [_rule(alert, jobs, settings.alert_temperature) for alert in enabled],
    }


def _rule(alert: Alert, jobs: list[str], temperature: int) -> Json:
    return {
        "alert": alert.name,
        "expr": alert.expr.replace("LIMIT", str(temperature)).replace("JOBS", f'job=~"{"|".join(jobs)}"'),
        "for": alert.duration,
        "labels": {"severity": alert.severity},
        "annotations": {"summary": alert.summary, "description": alert.description},
    }
