"""Fetches a Helm chart, and finds its images."""

import json
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from ..core.names import Json
from ..core.programs import call

IMAGE = re.compile(r"\w[\w./:-]*(:\w[\w.-]*|@sha256:\w+)")


def pull_chart(chart: str, version: str, folder: Path) -> Path:
    """Its archive, in a new folder inside `folder`."""
    destination = Path(tempfile.mkdtemp(dir=folder))
    pinned = [f"--version={version}"] if version else []
    call("helm", "pull", f"--destination={destination}", *pinned, "--", chart)
    return next(destination.iterdir())


def chart_images(chart: Path, values: Json) -> set[str]:
    """With the chart's defaults, which switch every component on."""
    text = call("helm", "template", "--values=-", chart, stdin=json.dumps(values))
    return {
        image
        for document in yaml.load_all(text, yaml.CBaseLoader)
        for image in _images(document)
        if IMAGE.fullmatch(image)
    }


def _images(value: Any) -> Iterator[str]:
    """A container's image, or one that an operator's form gives in parts."""
    if isinstance(value, dict):
        if isinstance(value.get("image"), str):
            yield value["image"]
        if all(value.get(key) and isinstance(value[key], str) for key in ("repository", "tag")):
            yield "/".join(filter(None, (value.get("registry"), value["repository"]))) + f":{value['tag']}"
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _images(item)
