"""Our alert rules, as Prometheus reads them."""

from __future__ import annotations

from collections.abc import Iterable

from .. import datafile
from ..model import Json
from .exporters import EXPORTERS


def names() -> list[str]:
    return [rule["alert"] for rules in datafile.load("alerts").values() for rule in rules]


def groups(jobs: dict[str, list[str]], temperature: int, disabled: Iterable[str]) -> list[Json]:
    """`jobs` names each exporter's scrape jobs."""
    return [
        {
            "name": f"npuops-{EXPORTERS[key].name}",
            "rules": [
                _rule(rule, jobs[key], temperature)
                for rule in datafile.load("alerts")[key]
                if rule["alert"] not in disabled
            ],
        }
        for key in jobs
    ]


def _rule(rule: Json, jobs: list[str], temperature: int) -> Json:
    return {
        "alert": rule["alert"],
        "expr": rule["expr"].replace("LIMIT", str(temperature)).replace("JOBS", f'job=~"{"|".join(jobs)}"'),
        "for": rule["for"],
        "labels": {"severity": rule["severity"]},
        "annotations": {key: rule[key] for key in ("summary", "description")},
    }
