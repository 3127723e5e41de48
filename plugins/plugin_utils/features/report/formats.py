"""The report as HTML, JSON and CSV. In each, text from a node stays text."""

from __future__ import annotations

import base64
import csv
import hashlib
import io
import json
from collections import Counter
from pathlib import Path

import jinja2

from ..model import Json
from .findings import NO_CARD

PAGE = Path(__file__).with_name("page")
COLUMNS = ("host", "node", "status", *NO_CARD, "cordoned", "problems", "notes")
FORMULA_STARTS = ("=", "+", "-", "@")


def files(report: Json) -> dict[str, bytes]:
    return {
        "report.html": as_html(report).encode(errors="replace"),
        "report.json": json.dumps(report, indent=1).encode() + b"\n",
        # Excel takes a file without the mark for a local code page.
        "report.csv": as_csv(report).encode("utf-8-sig", errors="replace"),
    }


def as_html(report: Json) -> str:
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    page, style, script = ((PAGE / f"report.{kind}").read_text("utf-8") for kind in ("html.j2", "css", "js"))
    releases = Counter(
        (row["product"], row["driver"], row["wanted_driver"], row["firmware"], row["runtime"])
        for row in report["nodes"]
        if row["product"]
    )
    return environment.from_string(page).render(
        report,
        releases=releases.most_common(),
        style=style,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def as_csv(report: Json) -> str:
    """A row for each host, and one for the cluster if there is something to say of it."""
    text, cluster = io.StringIO(), report["cluster"]
    writer = csv.writer(text)
    writer.writerow(COLUMNS)
    extra = [{"host": "(cluster)", **cluster}] * bool(cluster["problems"] or cluster["notes"])
    for row in report["nodes"] + extra:
        lists = {
            "chips": " ".join(chip["health"] for chip in row.get("chips", [])),
            "problems": "\n".join(
                "[{code}] Found: {found}. Needed: {needed}. Fix: {fix}. Cause: {cause}. Command: {command}".format_map(
                    item
                )
                for item in row["problems"]
            ),
            "notes": "\n".join(row["notes"]),
        }
        writer.writerow(_cell((row | lists).get(name)) for name in COLUMNS)
    return text.getvalue()


def _cell(value: object) -> str:
    text = "" if value is None else str(value).replace("\0", " ")
    return f"'{text}" if text.lstrip().startswith(FORMULA_STARTS) else text
