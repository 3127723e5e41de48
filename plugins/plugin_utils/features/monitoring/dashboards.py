"""Our Grafana dashboard, and the user's with the tags that ACP rejects taken out."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path

from .. import datafile
from ..errors import InputError
from ..model import Json
from .exporters import EXPORTERS

OURS = "npuops-accelerators.json"
# A ConfigMap holds 1 MiB.
MAX_BYTES = 1_000_000
SOURCE = {"type": "prometheus", "uid": "${datasource}"}
GRID_WIDTH, STAT_HEIGHT, CHART_HEIGHT = 24, 4, 8


def ours(exporters: list[str]) -> str:
    shown = [panel for panel in datafile.load("dashboard") if panel.keys() & exporters]
    stats = [panel for panel in shown if "type" in panel]
    charts = [panel for panel in shown if "type" not in panel]
    width, half = GRID_WIDTH // len(stats), GRID_WIDTH // 2
    places = [(index * width, 0, width, STAT_HEIGHT) for index in range(len(stats))]
    places += [(i % 2 * half, STAT_HEIGHT + i // 2 * CHART_HEIGHT, half, CHART_HEIGHT) for i in range(len(charts))]
    panels = [
        {"id": number, "gridPos": dict(zip("xywh", place, strict=True)), **_panel(panel, exporters)}
        for number, (panel, place) in enumerate(zip(stats + charts, places, strict=True), 1)
    ]
    instances = {
        "name": "instance",
        "type": "query",
        "datasource": SOURCE,
        "query": 'label_values({__name__=~"machine_npu_nums|mlu_machine_mlu_nums"}, instance)',
        "refresh": 2,
        "multi": True,
        "includeAll": True,
        "allValue": ".*",
    }
    dashboard = {
        "uid": "npuops-accelerators",
        "title": "Accelerators",
        "tags": ["npuops"],
        "schemaVersion": 36,
        "refresh": "1m",
        "time": {"from": "now-6h", "to": "now"},
        "templating": {"list": [{"name": "datasource", "type": "datasource", "query": "prometheus"}, instances]},
        "panels": panels,
    }
    return json.dumps(dashboard, indent=2) + "\n"


def _panel(panel: Json, exporters: list[str]) -> Json:
    steps = [{"color": "green", "value": None}, *[{"color": "red", "value": 1}] * panel.get("alarming", False)]
    return {
        "title": panel["title"],
        "type": panel.get("type", "timeseries"),
        "datasource": SOURCE,
        "fieldConfig": {
            "defaults": {"unit": panel.get("unit", "none"), "thresholds": {"mode": "absolute", "steps": steps}},
            "overrides": [],
        },
        "targets": [
            {
                "refId": EXPORTERS[key].vendor,
                "expr": panel[key].replace("HERE", 'instance=~"$instance"'),
                "legendFormat": EXPORTERS[key].vendor if "type" in panel else "{{instance}}",
            }
            for key in exporters
            if key in panel
        ],
    }


def read_all(paths: list[str]) -> dict[str, str]:
    """The user's dashboards, by file name."""
    names = [OURS, *(Path(path).name for path in paths)]
    for name in (name for name in names if names.count(name) > 1):
        raise InputError(f"npu_dashboards: two dashboards are named {name}. Rename one")
    return {Path(path).name: _read(path) for path in paths}


def _read(path: str) -> str:
    try:
        with open(path, "rb") as stream:
            content = stream.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise InputError(f"npu_dashboards: {path} is over {MAX_BYTES} bytes, which no ConfigMap holds")
        return without_foreign_tags(content.decode(json.detect_encoding(content)))
    except (OSError, ValueError, TypeError, RecursionError) as error:
        raise InputError(f"npu_dashboards: {path} is not a dashboard's JSON: {error}") from error


def without_foreign_tags(text: str) -> str:
    """The text is edited, not rewritten, so that every other character stays."""
    document = json.loads(text)
    if not isinstance(document, dict) or not document.keys() & {"panels", "rows", "dashboard"}:
        raise ValueError("it has no panels")
    members = {key: (start, end) for key, start, end in _members(text)}
    if "dashboard" in members:
        # Grafana's API wraps it, and both the sidecar and ACP want it bare.
        return without_foreign_tags(text[slice(*members["dashboard"])])
    tags = document.get("tags") or []
    kept = [tag for tag in tags if str(tag).isascii()]
    if len(kept) == len(tags):
        return text
    start, end = members["tags"]
    return text[:start] + json.dumps(kept) + text[end:]


def _members(text: str) -> Iterator[tuple[str, int, int]]:
    """Each key of a valid JSON object, with where its value starts and ends."""
    decoder, end = json.JSONDecoder(), 0
    while text[start := _skip(text, end, "{,")] != "}":
        key, end = decoder.raw_decode(text, start)
        start = _skip(text, end, ":")
        __, end = decoder.raw_decode(text, start)
        yield key, start, end


def _skip(text: str, position: int, marks: str) -> int:
    while text[position] in marks or text[position].isspace():
        position += 1
    return position
