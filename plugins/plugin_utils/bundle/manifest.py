"""An offline bundle's manifest: what the bundle holds, and whether it still does."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field
from pathlib import Path

from ...module_utils.system.package_store import sha256_of
from ..errors import InputError
from ..model import FORMAT, Json, Problem

NAME = "manifest.json"
MAX_BYTES = 2**22
CHARTS = {"nfd_chart", "operator_chart", "mindcluster_package"}
MEMBER = re.compile(r"(?:[\w+][\w.+-]*/)?[\w+][\w.+-]*", re.ASCII)


@dataclass
class Manifest:
    # By path in the bundle: sha256, size, and a digest of where it came from.
    files: dict[str, Json] = field(default_factory=dict)
    releases: list[Json] = field(default_factory=list)
    mlu_packages: list[Json] = field(default_factory=list)
    # The paths that stand in for npu_nfd_chart and its like, by the variable's name without npu_.
    charts: dict[str, str] = field(default_factory=dict)
    operator_uploads: list[str] = field(default_factory=list)
    # The archive of OS packages, by system.
    os_packages: dict[str, str] = field(default_factory=dict)
    # By image: its folder in the bundle, or nothing if it is only listed.
    images: dict[str, str] = field(default_factory=dict)

    def text(self) -> str:
        return json.dumps({"format": FORMAT, **vars(self)}, indent=1, sort_keys=True) + "\n"


def load(folder: str) -> Manifest:
    path = Path(folder, NAME)
    try:
        with path.open("rb") as stream:
            record = json.loads(stream.read(MAX_BYTES))
        if record.pop("format") != FORMAT:
            raise InputError(f"npu_bundle: {path} was written by a newer npuops.provision. Upgrade the collection")
        manifest = Manifest(**record)
        listed = [*manifest.charts.values(), *manifest.operator_uploads, *manifest.os_packages.values()]
        names = [*manifest.files, *filter(None, manifest.images.values())]
        if not all(map(MEMBER.fullmatch, names)) or not manifest.files.keys() >= set(listed):
            raise ValueError("it names a file outside the bundle")
        if manifest.charts.keys() - CHARTS or not all(
            entry["sha256"] and entry["size"] for entry in manifest.files.values()
        ):
            raise ValueError("an entry is not ours")
    except OSError as error:
        raise InputError(f"npu_bundle: {path} cannot be read: {error.strerror}. Build it with download.yml") from error
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise InputError(f"npu_bundle: {path} is truncated or altered ({error}). Copy it again") from error
    return manifest


def damage(folder: str, manifest: Manifest) -> list[Problem]:
    problems = []
    for name, entry in manifest.files.items():
        path = Path(folder, name)
        if not path.is_file():
            found = "is missing"
        elif path.stat().st_size != entry["size"]:
            found = f"has {path.stat().st_size} of its {entry['size']} bytes"
        elif (actual := sha256_of(path)) != entry["sha256"]:
            found = f"was altered: its sha256 is {actual}"
        else:
            continue
        fix = "copy it again, or run download.yml to mend it"
        problems.append(Problem("bundle-damaged", f"{path} {found}", f"sha256 {entry['sha256']}", fix))
    return problems
