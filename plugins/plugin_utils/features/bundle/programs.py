"""What we ask of skopeo and ansible-galaxy on the controller."""

import json
import shutil
import sys
import tempfile
from importlib import import_module
from pathlib import Path

import yaml

from ...core.names import Json
from ...core.programs import call

NOT_SOURCES = ("MANIFEST.json", "FILES.json", "__pycache__")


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
