"""Plans where each vendor package comes from, and judges what preflight found there."""

from __future__ import annotations

import posixpath
from urllib.parse import quote

from ..model import Json, Plan, listing
from ..observation import DRIVER_STAGE, Observation
from ..release_sources import Release, package_arch
from ..settings import Settings
from .context import Need

CACHE = "/var/lib/npuops"
# Room for a zip, its inner zip, the installers and what they unpack. Real packages are about 120 MB.
CACHE_MB, STAGE_MB, WORK_MB = 512, 256, 1024


def place_of(settings: Settings, release: Release) -> tuple[str, str]:
    """The kind of source (url, controller or node) and the package's place in it."""
    source, folder = settings.packages_source, settings.packages_dir
    if source == "online":
        return "url", release.url
    if source == "controller":
        return source, posixpath.join(folder, release.package)
    if source == "node":
        return source, posixpath.join(folder or DRIVER_STAGE, release.package)
    return "url", f"{source}/{quote(release.package)}"


def plan(seen: Observation, needs: list[Need]) -> Plan:
    result, items = Plan(), []
    for need in dict.fromkeys(needs):
        release = need.release
        cached = seen.facts["packages"]["cached"].get(release.package) == release.sha256
        kind, source = place_of(seen.settings, release)
        staged = _check_stage(seen, need, result) if need.stage_dir else True
        if (
            need.stage_dir
            and seen.facts["packages"]["staged"][need.stage_dir]["files"].get(release.package) == release.sha256
        ):
            # Somebody followed the vendor's guide by hand; no download is needed.
            kind, source = "node", f"{need.stage_dir}/{release.package}"
        if cached and staged:
            continue
        item = {"package": release.package, "sha256": release.sha256, "stage_dir": need.stage_dir}
        if cached or seen.sources.get(source, {}).get("kept"):
            kind, source = "cache", ""
        elif not _check_source(seen, release, source, result):
            continue
        if kind != "cache" or not staged:
            items.append({**item, "kind": kind, "source": source})
    if items:
        described = (item["package"] + (f" in {item['stage_dir']}" if item["stage_dir"] else "") for item in items)
        result.add("packages", f"stage {listing(described)}", packages=items)
    _check_disks(seen, needs, items, result)
    return result


def _check_stage(seen: Observation, need: Need, result: Plan) -> bool:
    folder, name = seen.facts["packages"]["staged"][need.stage_dir], need.release.package
    if folder["untrusted"]:
        needed = "a folder that only root can write, as root runs what is in it"
        result.block("untrusted-folder", folder["untrusted"], needed, f"check who made {need.stage_dir}, and remove it")
    others = [other for other in folder["files"] if other != name and other not in folder["ours"]]
    if others:
        needed = f"only {name} there, as the operator may take any zip"
        result.block("foreign-package", f"{listing(others)} in {need.stage_dir}", needed, "move the others away")
    return bool(folder["files"].get(name) == need.release.sha256 and name in folder["restored_at_boot"])


def _check_source(seen: Observation, release: Release, source: str, result: Plan) -> bool:
    """False if the source is not worth asking."""
    name, arch = release.package, seen.facts["arch"]
    before = len(result.problems)
    if package_arch(name) not in (None, arch):
        result.block(
            "wrong-architecture", f"{name} is for {package_arch(name)}", f"a package for {arch}", "correct npu_releases"
        )
    if not release.sha256:
        fix = f"put its sha256 in npu_releases, or under {name} in npu_package_checksums"
        result.block("no-checksum", f"the vendor pins no sha256 for {name}", "one, as root will run it", fix)
    if not source:
        fix = "give its url in npu_releases, or set npu_packages_source to a mirror, controller or node"
        result.block("no-url", f"no URL is known for {name}", "a place to get it from", fix)
    if len(result.problems) > before:
        return False
    probe = seen.sources.get(source, {})
    if "error" in probe:
        fix = "put the file there, or change npu_packages_source and npu_packages_dir"
        fix = "run mirror.yml, and open its port to the nodes" if seen.settings.mirror_host else fix
        result.block("package-missing", f"{source} cannot be read: {probe['error']}", name, fix)
    elif probe.get("sha256", release.sha256) != release.sha256:
        found = f"{source} is corrupt or is another file: its sha256 is {probe['sha256']}"
        result.block(
            "package-corrupt",
            found,
            release.sha256,
            "run mirror.yml to mend it" if seen.settings.mirror_host else "download it again from the vendor",
        )
    return True


def _check_disks(seen: Observation, needs: list[Need], items: list[Json], result: Plan) -> None:
    disks, work_dir = seen.facts["disks"], seen.settings.work_dir
    demands = [(CACHE, CACHE_MB) for item in items if item["kind"] != "cache"]
    demands += [(item["stage_dir"], STAGE_MB) for item in items if item["stage_dir"]]
    if any(not need.stage_dir for need in needs):
        demands.append((work_dir, WORK_MB))
        if disks[work_dir]["untrusted"]:
            fix = "correct its owner and mode, or set npu_work_dir to another folder"
            result.block("untrusted-folder", disks[work_dir]["untrusted"], "a folder that only root can write", fix)
        if disks[work_dir]["noexec"]:
            needed = "a folder from which the installer can run"
            result.block("noexec", f"{work_dir} is mounted noexec", needed, "set npu_work_dir to another folder")
    for device in {disks[path]["device"] for path, __ in demands}:
        shared = [(path, size) for path, size in demands if disks[path]["device"] == device]
        free, needed_mb = disks[shared[0][0]]["free_mb"], sum(size for __, size in shared)
        if free < needed_mb:
            found = f"{free} MB free for {listing(dict(shared))}"
            result.block("disk-space", found, f"{needed_mb} MB", "free some space there")
