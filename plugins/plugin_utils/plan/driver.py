"""Plans the driver and firmware: which release, who installs it, and the way back."""

from __future__ import annotations

from .. import driver_status, releases, systems, versions
from ..errors import InputError
from ..model import Json, Plan, listing
from ..observation import DRIVER_STAGE, Observation
from ..release_sources import Release
from . import labels
from .context import Need, Part, Target

INSTALL_PATH_MB = 300


def select(seen: Observation, plan: Plan, version: str, kind: str = "driver") -> Release | None:
    try:
        return seen.catalog.select(seen.cards.chip, seen.facts["arch"], version or None, kind)
    except InputError as error:
        fix = "choose one that it has, or add it" if seen.settings.fleet.bundle else seen.vendor.release_advice(kind)
        plan.block("unknown-version", str(error).rstrip("."), f"a known {kind} release", fix)
        return None


def wanted_version(target: Target) -> str:
    """The version that this node is to run when we are done."""
    seen, choices = target.seen, target.choices
    unfinished = seen.facts["driver"]["unfinished"].get("version")
    if choices.driver_owner == "operator":
        asked = choices.driver_version
    elif seen.settings.driver_version and (choices.upgrading or seen.driver.state == "bare"):
        asked = seen.settings.driver_version
    elif unfinished or seen.driver.state != "bare":
        return str(unfinished or seen.driver.installed or seen.driver.running)
    else:
        asked = ""
    release = seen.catalog.find(seen.cards.chip, seen.facts["arch"], asked or None)
    return release.version if release else asked


def plan(target: Target) -> Part:
    part, seen, version = Part(), target.seen, wanted_version(target)
    if target.choices.driver_owner == "operator":
        _by_operator(target, part, version)
    else:
        _on_host(target, part, version)
    asked = seen.settings.driver_version
    release = select(seen, part, asked) if asked and version and not versions.same(asked, version) else None
    if release and release.version != version:
        part.notes.append(f"driver {version} stays; upgrade.yml would move it to {release.version}")
    if part.steps:
        _check_machine(target, part, version)
    _check_version(target, part, version)
    return part


def _on_host(target: Target, part: Part, version: str) -> None:
    seen = target.seen
    status, unfinished = seen.driver, seen.facts["driver"]["unfinished"]
    previous = _previous(target, version)
    if unfinished and versions.same(unfinished["version"], version):
        install(seen, part, "finish installing", version, unfinished["remaining"])
    elif status.state == "bare":
        install(seen, part, "install", version, ["driver", "firmware"], replaces=previous)
    elif unfinished or not versions.same(status.installed or status.running, version):
        # Huawei's order is firmware first, which takes a driver that works.
        parts = ["firmware", "driver"] if status.chips else ["driver", "firmware"]
        install(seen, part, f"replace {status.installed} with", version, parts, replaces=previous)
    elif status.state == "not_loaded":
        install(
            seen, part, f"repair, for kernel {seen.facts['kernel']['running']}, the", version, ["driver"], repair=True
        )
    if previous:
        _plan_way_back(seen, part, previous)


def _previous(target: Target, version: str) -> Json:
    """The release that a failed upgrade goes back to: the running one, or that which an interrupted run replaced."""
    seen = target.seen
    driver, status = seen.facts["driver"], seen.driver
    recorded = driver["history"].get("previous", {})
    midway = (
        driver["unfinished"] or status.state == "reboot_pending" or (target.node and target.node.record("maintenance"))
    )
    if not target.choices.upgrading:
        return {}
    if midway and recorded.get("replaced_by") == version:
        return {"version": recorded["version"], "firmware": recorded["firmware"]}
    if status.installed and not versions.same(status.installed, version):
        return {"version": status.installed, "firmware": status.firmware}
    return {}


def _plan_way_back(seen: Observation, part: Part, previous: Json) -> None:
    version, firmware = previous["version"], previous["firmware"]
    release = seen.catalog.find(seen.cards.chip, seen.facts["arch"], version)
    if not release or release.version != version:
        part.irreversible.append(f"no package is known for the running driver {version}; add it to the inventory")
        return
    back = Part()
    install(seen, back, "put back", version, ["driver", "firmware"])
    part.needs += back.needs
    part.undo |= back.steps
    flashes = "driver" in part.steps and "firmware" in part.steps["driver"].arguments["parts"]
    restores = "firmware" in back.steps["driver"].arguments["parts"] and versions.same(release.firmware, firmware)
    if flashes and not restores:
        part.irreversible.append(
            f"the cards run firmware {firmware or 'of unknown version'}, which release {version} is not known to hold"
        )


def install(
    seen: Observation,
    part: Part,
    action: str,
    version: str,
    parts: list[str],
    replaces: Json | None = None,
    repair: bool = False,
) -> None:
    release = select(seen, part, version)
    settings, driver = seen.settings, seen.facts["driver"]
    needs = [Need(release)] if release else []
    parts = [name for name in parts if name in seen.vendor.PARTS]
    if "firmware" in parts and seen.facts["virtual"]:
        parts = ["driver"]
        part.notes.append("this is a virtual machine, so firmware is left to its host")
    if "firmware" in parts and release and release.package.endswith(".run"):
        firmware = seen.catalog.find(seen.cards.chip, seen.facts["arch"], version, "firmware")
        if firmware:
            needs.append(Need(firmware))
        else:
            parts = ["driver"]
            part.notes.append(f"npu_releases has no entry of kind firmware for {version}, so firmware stays")
    # The installer refuses a path other than that of an earlier install, even a failed one.
    path = (
        driver["root"]
        if "Driver_Install_Path_Param" in driver["install_info"] or seen.cards.vendor != "ascend"
        else settings.driver_install_path
    )
    part.needs += needs
    part.add(
        "driver",
        f"{action} {' then '.join(parts)} {version}",
        version=version,
        parts=parts,
        replaces=replaces or {},
        repair=repair,
        packages=[{"package": need.release.package, "sha256": need.release.sha256} for need in needs],
        install_path=path,
        user=driver["install_info"].get("UserName", settings.driver_user),
        group=driver["install_info"].get("UserGroup", settings.driver_group),
        arguments=settings.driver_install_args,
        work_dir=settings.work_dir,
        timeout=settings.install_timeout,
    )
    free = seen.facts["disks"][path]["free_mb"]
    if free <= INSTALL_PATH_MB:
        part.block("disk-space", f"{free} MB free for {path}", f"over {INSTALL_PATH_MB} MB", "free some space")


def _by_operator(target: Target, part: Part, version: str) -> None:
    seen, node = target.seen, target.node
    admitted = bool(node and labels.is_admitted(node, seen.cards, target.cluster))
    if seen.driver.state != "bare" and not (admitted and target.cluster.policy):
        part.block(
            "foreign-driver",
            f"driver {seen.driver.installed or seen.driver.running}, which the operator did not install",
            "a bare node, as the operator's pod would install over it",
            "set npu_driver_owner=host, or remove the driver first",
        )
        return
    if not target.choices.prebuilt_driver:
        release = select(seen, part, version)
        if release and not release.package.endswith(".zip"):
            fix = "name the zip in npu_releases, or set npu_driver_owner=host"
            part.block(
                "package-kind", release.package, "the driver and firmware zip, which is what an operator reads", fix
            )
        elif release:
            part.needs.append(Need(release, DRIVER_STAGE))
    replacing = (
        target.choices.upgrading and bool(seen.driver.running) and not versions.same(seen.driver.running, version)
    )
    if replacing or seen.driver.state in ("bare", "not_loaded") or (node and node.record("maintenance")):
        part.add(
            "operator_driver", f"let the operator install driver {version}, and wait for its pod", replacing=replacing
        )


def _check_system(target: Target, part: Part, version: str) -> None:
    seen = target.seen
    facts, settings = seen.facts, seen.settings
    support = systems.check(facts["os_release"], seen.cards.chip, facts["arch"], seen.cards.product, version or None)
    combination = f"{seen.cards.product} on {support.name} ({facts['arch']})"
    if not support.supported and not settings.allow_unsupported_os:
        fix = "install a listed system, or set npu_allow_unsupported_os=true to try anyway"
        part.block("unsupported-os", combination, support.needed.rstrip("."), fix)
    elif not support.supported:
        part.notes.append(f"Huawei does not list {combination}")
    elif target.choices.settings.operator_delivery == "olm" and not support.in_alauda_guide:
        part.notes.append(f"Huawei supports {combination}, but Alauda's guide does not list it")


def _check_machine(target: Target, part: Part, version: str) -> None:
    seen = target.seen
    facts, settings = seen.facts, seen.settings
    if target.choices.ascend:
        _check_system(target, part, version)
    if facts["secure_boot"] and not settings.allow_secure_boot:
        fix = "turn it off, or have DKMS sign modules with an enrolled key and set npu_allow_secure_boot=true"
        part.block("secure-boot", "Secure Boot is on", "a kernel that loads the vendor's unsigned modules", fix)
    if "bash" not in facts["commands"] and target.choices.prebuilt_driver:
        part.block("no-bash", "no bash", "bash, for the operator's scripts", "install bash")


def _check_version(target: Target, part: Part, version: str) -> None:
    if not version:
        return
    least, most = target.seen.settings.driver_min_version, target.seen.settings.driver_max_version
    key = versions.sort_key(version)
    if (least and key < versions.sort_key(least)) or (most and key > versions.sort_key(most)):
        fix = "choose a driver in that range, or change npu_driver_min_version and npu_driver_max_version"
        part.block("driver-range", f"driver {version}", f"from {least or 'any'} to {most or 'any'}", fix)
    release = target.choices.mindcluster_version
    if release and releases.mindcluster_accepts(release, version) is False:
        needed = f"{releases.accepted_drivers(release)}, which MindCluster {release} accepts"
        part.block("driver-not-accepted", f"driver {version}", needed, "choose such a driver with npu_driver_version")


def check_health(target: Target) -> Plan:
    """A driver that we leave alone must already be green."""
    seen, health = target.seen, Plan()
    health.problems += driver_status.problems(seen.driver, seen.cards, wanted_version(target))
    health.notes += driver_status.warnings(seen.driver)
    outsiders = [
        f"{item['name']} (PID {item['pid']})" for item in seen.facts["driver"]["holders"] if not item["in_pod"]
    ]
    if outsiders and target.node:
        health.notes.append(f"cards are held outside Kubernetes by {listing(outsiders)}")
    return health
