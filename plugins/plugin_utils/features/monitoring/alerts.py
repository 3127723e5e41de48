"""Our alert rules, as Prometheus reads them."""

from collections import defaultdict
from collections.abc import Iterable

from ...core.names import Json
from ...kube.nodes import Node
from .exporters import Alert, Exporter
from .settings import MonitoringSettings


def group(exporter: Exporter, jobs: list[str], settings: MonitoringSettings, nodes: Iterable[Node] = ()) -> Json:
    """`jobs` are those that scrape the exporter."""
    enabled = [alert for alert in exporter.alerts if alert.name not in settings.alerts_disabled]
    proven = _proven_counts(nodes)
    return {
        "name": f"npuops-{exporter.name}",
        "rules": [_rule(alert, jobs, settings.alert_temperature, proven) for alert in enabled],
    }


def _proven_counts(nodes: Iterable[Node]) -> str:
    """Prometheus forgets a lost chip after a day. A proof does not, until the new count is accepted."""
    names = defaultdict(list)
    for node in nodes:
        if node.known_chips:
            names[node.known_chips].append(node.name.replace(".", "[.]"))
    return "".join(
        f'{count} * group by (instance) (up{{JOBS, instance=~"{"|".join(sorted(names[count]))}"}}) or '
        for count in sorted(names)
    )


def _rule(alert: Alert, jobs: list[str], temperature: int, proven: str) -> Json:
    expression = alert.expr.replace("PROVEN ", proven).replace("LIMIT", str(temperature))
    return {
        "alert": alert.name,
        "expr": expression.replace("JOBS", f'job=~"{"|".join(jobs)}"'),
        "for": alert.duration,
        "labels": {"severity": alert.severity},
        "annotations": {"summary": alert.summary, "description": alert.description},
    }
