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


class ManifestLoader(yaml.CSafeLoader):
    """As Kubernetes reads YAML: a date and a bare = are text."""


for kind in ("timestamp", "value"):
    ManifestLoader.add_constructor(f"tag:yaml.org,2002:{kind}", lambda __, node: node.value)


def pull_chart(chart: str, version: str, folder: Path) -> Path:
    """Its archive, in a new folder inside `folder`."""
    destination = Path(tempfile.mkdtemp(dir=folder))
    pinned = [f"--version={version}"] if version else []
    call("helm", "pull", f"--destination={destination}", *pinned, "--", chart)
    return next(destination.iterdir())


def render(chart: Path, values: Json, *options: str) -> list[Json]:
    text = call("helm", "template", "--values=-", chart, *options, stdin=json.dumps(values))
    return [document for document in yaml.load_all(text, ManifestLoader) if document]


def chart_images(chart: Path, values: Json) -> set[str]:
    """With the chart's defaults, which switch every component on."""
    return {image for image in _images(render(chart, values)) if IMAGE.fullmatch(image)}


def _images(value: Any) -> Iterator[str]:
    """A container's image, or one that an operator's form gives in parts."""
    if isinstance(value, dict):
        if isinstance(value.get("image"), str):
            yield value["image"]
        if isinstance(value.get("repository"), str) and value["repository"] and value.get("tag"):
            yield "/".join(filter(None, (value.get("registry"), value["repository"]))) + f":{value['tag']}"
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _images(item)
