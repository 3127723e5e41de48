"""Packages the stand-in charts under the vendors' file names."""

import hashlib
import json
import shutil
import subprocess
import tempfile
import zipfile
from pathlib import Path

import yaml

from ..cluster import kinds, policy
from ..cluster.images import PRIVATE_REGISTRY

HERE = Path(__file__).parent
NFD = "node-feature-discovery"
OPERATOR = "npu-operator"
MINDCLUSTER = "mindcluster-deploy-tool"
MINDCLUSTER_CRDS = "mindcluster-crds-deploy-tool"


def _read(chart, name):
    return yaml.safe_load((HERE / chart / name).read_text())


def _image_references(values, default_tag):
    if "repository" in values:
        yield f"{values['repository']}:{values.get('tag', default_tag)}"
    for value in values.values():
        if isinstance(value, dict):
            yield from _image_references(value, default_tag)


VENDOR_IMAGES = {
    reference
    for chart in (NFD, OPERATOR, MINDCLUSTER)
    for reference in _image_references(_read(chart, "values.yaml"), _read(chart, "Chart.yaml")["appVersion"])
}
IMAGES = sorted(VENDOR_IMAGES | {f"{PRIVATE_REGISTRY}/{reference.partition('/')[2]}" for reference in VENDOR_IMAGES})


def _add_crd(chart: Path, crd: dict):
    """The definitions are the cluster stand-in's, whose controllers read these kinds."""
    (chart / "crds").mkdir()
    (chart / "crds" / f"{crd['metadata']['name']}.json").write_text(json.dumps(crd))


def _package(chart: Path, dest: Path, helm: Path) -> Path:
    subprocess.run([helm, "package", chart, "--destination", dest], check=True, stdout=subprocess.DEVNULL)
    return dest / f"{chart.name}-{_read(chart.name, 'Chart.yaml')['version']}.tgz"


def _mindcluster_zip(work: Path, dest: Path, helm: Path) -> Path:
    """The release zip: both charts and a script, flat, readable by their owner only."""
    script = work / "helm_tool.sh"
    script.write_text("#!/bin/bash\necho 'The lab has no stand-in for this script.' >&2\nexit 1\n")
    members = [script, *(_package(work / chart, work, helm) for chart in (MINDCLUSTER_CRDS, MINDCLUSTER))]
    path = dest / f"Ascend-helm-deploy-tool_{_read(MINDCLUSTER, 'Chart.yaml')['version']}_linux.zip"
    with zipfile.ZipFile(path, "w") as archive:
        for member in members:
            member.chmod(0o400)
            archive.write(member, member.name)
    return path


def build(dest: Path, helm: Path) -> dict:
    """Helm stamps the time into a package, so the zip's hash holds for this build only."""
    dest.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        work = Path(shutil.copytree(HERE, folder, dirs_exist_ok=True))
        _add_crd(work / NFD, kinds.crd("NodeFeatureRule"))
        _add_crd(work / OPERATOR, kinds.crd("NPUClusterPolicy", policy.SCHEMA))
        shutil.copytree(work / NFD, work / OPERATOR / "charts" / NFD)
        mindcluster = _mindcluster_zip(work, dest, helm)
        return {
            "npu_operator": _package(work / OPERATOR, dest, helm),
            "nfd": _package(work / NFD, dest, helm),
            "mindcluster": mindcluster,
            "mindcluster_sha256": hashlib.sha256(mindcluster.read_bytes()).hexdigest(),
        }
