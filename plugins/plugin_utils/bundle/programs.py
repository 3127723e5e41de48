"""What we ask of Helm, skopeo and ansible-galaxy on the controller."""

from __future__ import annotations

import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import yaml

from ...module_utils.base.programs import tail
from ..errors import ProvisionError
from ..model import Json

SECONDS = 4 * 3600
IMAGE = re.compile(r"\w[\w./:-]*(:\w[\w.-]*|@sha256:\w+)")
NOT_SOURCES = ("MANIFEST.json", "FILES.json", "__pycache__")


def call(*argv: str | Path, stdin: str = "") -> bytes:
    try:
        done = subprocess.run(argv, input=stdin.encode(), capture_output=True, timeout=SECONDS, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise ProvisionError(f"{argv[0]} did not run to its end on the controller: {error}") from error
    if done.returncode:
        raise ProvisionError(
            f"`{Path(argv[0]).name} {argv[1]}` failed: {tail(done.stderr.decode(errors='replace'), 3)}"
        )
    return done.stdout


def pull_chart(source: str, version: str, scratch: Path) -> Path:
    folder = Path(tempfile.mkdtemp(dir=scratch))
    call("helm", "pull", f"--destination={folder}", *[f"--version={version}"] * bool(version), "--", source)
    return next(folder.iterdir())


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


def copy_image(source: str, target: str) -> None:
    """Every architecture. skopeo checks each layer against its digest."""
    call("skopeo", "copy", "--all", "--retry-times=3", source, target)


def image_manifest(reference: str) -> bytes:
    return call("skopeo", "inspect", "--raw", reference)


def installed_collection(name: str) -> tuple[Path, Json]:
    """Its folder, and what its galaxy.yml says or said."""
    folder = Path(import_module(f"ansible_collections.{name}").__path__[0]).resolve()
    if (folder / "galaxy.yml").exists():
        return folder, yaml.safe_load((folder / "galaxy.yml").read_bytes())
    return folder, json.loads((folder / "MANIFEST.json").read_bytes())["collection_info"]


def build_collection(folder: Path, info: Json, target: Path) -> None:
    """From the copy that is running, so that it takes no Galaxy and the site gets the very same version."""
    with tempfile.TemporaryDirectory() as scratch:
        if not (folder / "galaxy.yml").exists():
            folder = Path(shutil.copytree(folder, Path(scratch, "source"), ignore=shutil.ignore_patterns(*NOT_SOURCES)))
            (folder / "galaxy.yml").write_text(yaml.safe_dump({key: value for key, value in info.items() if value}))
        call(
            sys.executable,
            "-m",
            "ansible",
            "galaxy",
            "collection",
            "build",
            "--force",
            f"--output-path={target.parent}",
            folder,
        )
