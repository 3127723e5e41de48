"""Plans Ascend Docker Runtime and MindIO on a host."""

from __future__ import annotations

from .. import datafile, versions
from ..model import Json, Step, listing
from ..observation import MINDIO_STAGE, RUNTIME_BINARY, Observation
from ..release_sources import Release
from .context import Need, Part, Target
from .driver import select

FIRST_WITH_EULA = "26.1.0"
MINDIO_PYTHONS = ("3.7", "3.8", "3.9", "3.10", "3.11")


def engine_of(target: Target) -> Json:
    """The engine that runs this host's pods or, with no Kubernetes, its containers; empty if there is none."""
    engines = target.seen.facts["engines"]
    kinds = ["docker", "containerd"]
    if target.node:
        reported = target.node.info.get("containerRuntimeVersion", "").partition(":")[0]
        kinds = ["k3s", "rke2", "containerd"] if reported == "containerd" else [reported]
    return next((dict(engines[kind]) for kind in kinds if kind in engines), {})


def plan(target: Target) -> Part:
    part, seen, engine = Part(), target.seen, engine_of(target)
    reported = target.node.info.get("containerRuntimeVersion", "") if target.node else ""
    if target.choices.settings.has_operator and not reported.startswith("containerd"):
        fix = "set npu_operator_delivery=mindcluster, or move the node to containerd"
        part.block(
            "engine", f"the kubelet uses {reported}", "containerd, the only engine that the operator supports", fix
        )
    if target.choices.upgrading and target.choices.runtime_owner == "operator" and seen.settings.runtime_version:
        part.notes.append(
            "the operator owns the runtime, which follows the operator's version and not npu_runtime_version"
        )
    if target.choices.runtime_owner != "host" or part.problems:
        return part
    if not engine and target.node:
        fix = "set npu_runtime_enabled=false and install the runtime yourself"
        part.block("engine", f"the kubelet uses {reported}", "containerd, k3s, RKE2 or Docker", fix)
    elif not engine:
        part.notes.append("no container engine is running, so Ascend Docker Runtime is left out")
    elif "refusal" in engine:
        fix = "correct that file, or set npu_runtime_enabled=false"
        part.block("engine-config", engine["refusal"].rstrip("."), "a configuration that we can extend safely", fix)
    else:
        package = _package(target, part)
        configure = engine["needs_edit"] or seen.facts["engine_edit_unfinished"]
        actions = [f"install Ascend Docker Runtime {package['version']}"] if package else []
        actions += [f"add the handler ascend to {engine['edit_path']}"] * configure
        if actions:
            part.add("runtime", ", and ".join(actions), package=package, configure=configure, engine=engine["kind"])
        part.notes += [engine["note"]] if engine["note"] else []
    return part


def _package(target: Target, part: Part) -> Json:
    seen = target.seen
    installed, asked = seen.facts["runtime_version"], seen.settings.runtime_version
    present = RUNTIME_BINARY in seen.facts["paths"]
    if present and (not asked or versions.same(asked, installed)):
        return {}
    if present and not target.choices.upgrading:
        part.notes.append(f"Ascend Docker Runtime {installed} stays; upgrade.yml would move it to {asked}")
        return {}
    paired = target.choices.mindcluster_version
    if not asked and paired:
        if seen.catalog.find("", seen.facts["arch"], paired, "runtime"):
            asked = paired
        else:
            part.notes.append(
                f"Huawei pairs MindCluster {paired} with runtime {paired}; add that to npu_releases to use it"
            )
    old = seen.catalog.find("", seen.facts["arch"], installed, "runtime") if present and installed else None
    if old:
        part.undo["runtime"] = Step(
            f"put back runtime {old.version}", {"package": _request(seen, part, old), "configure": False}
        )
    elif present:
        part.irreversible.append(f"no package is known for the installed runtime {installed}; add it to npu_releases")
    release = select(seen, part, asked, "runtime")
    return _request(seen, part, release) if release else {}


def _request(seen: Observation, part: Part, release: Release) -> Json:
    settings = seen.settings
    if versions.sort_key(release.version) >= versions.sort_key(FIRST_WITH_EULA) and not settings.accept_eula:
        found = f"Ascend Docker Runtime {release.version} asks you to accept Huawei's licence"
        part.block("eula", found, "your acceptance", "read the licence, and set npu_accept_eula=true")
    part.needs.append(Need(release))
    wanted = {"package": release.package, "sha256": release.sha256, "version": release.version}
    return {**wanted, "accept_eula": settings.accept_eula, "work_dir": settings.work_dir}


def plan_mindio(target: Target) -> Part:
    part, seen, settings = Part(), target.seen, target.seen.settings
    components, for_operator = datafile.load("components"), target.choices.settings.has_operator
    switches = target.choices.switches if for_operator else settings.fleet.switches
    wheels = [item["wheel"] for key, item in components.items() if "wheel" in item and switches[key]]
    if not wheels:
        return part
    python = seen.facts["mindio"]
    absent = [wheel for wheel in wheels if settings.mindio_python and wheel not in python.get("installed", {})]
    if not for_operator and not settings.mindio_python:
        fix = "set npu_mindio_python to the training jobs' Python"
        part.block("mindio-python", "MindIO is on, and no operator installs it", "a Python to install it into", fix)
    elif "error" in python:
        found = f"{settings.mindio_python}: {python['error']}"
        part.block("mindio-python", found, "a Python with pip", "correct npu_mindio_python")
    elif "mindio_ttp" in absent and python["python"] not in MINDIO_PYTHONS:
        needed = f"Python {MINDIO_PYTHONS[0]} to {MINDIO_PYTHONS[-1]} for MindIO TFT"
        part.block("mindio-python", f"Python {python['python']}", needed, "correct npu_mindio_python")
    release = select(seen, part, settings.mindio_version, "mindio") if absent or for_operator else None
    if release and for_operator:
        part.needs.append(Need(release, MINDIO_STAGE))
    if release and absent:
        part.needs.append(Need(release))
        part.add(
            "mindio",
            f"install {listing(absent)} into {settings.mindio_python}",
            package=release.package,
            sha256=release.sha256,
            wheels=absent,
            python=settings.mindio_python,
            work_dir=settings.work_dir,
        )
    return part
