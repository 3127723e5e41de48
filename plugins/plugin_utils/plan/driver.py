"""Plans the driver and firmware: which release, who installs it, and whether the node must reboot."""

from __future__ import annotations

from .. import driver_status, releases, systems, versions
from ..cluster.state import Node
from ..errors import InputError
from ..model import Plan, listing
from ..observation import DRIVER_STAGE, Observation
from ..releases import Release
from . import labels
from .context import Need, Part, Target

REBOOT_REQUIRED = "npu.openfuyao.com/reboot-required"
INSTALL_PATH_MB = 300


def select(seen: Observation, plan: Plan, version: str, kind: str = "driver") -> Release | None:
    try:
        return seen.catalog.select(seen.cards.chip, seen.facts["arch"], version or None, kind)
    except InputError as error:
        fix = f"set npu_{kind}_version to one that is known, or add the release to npu_releases"
        plan.block("unknown-version", str(error).rstrip("."), f"a known {kind} release", fix)
        return None


def wanted_version(target: Target) -> str:
    """The version that this node is to run when we are done."""
    seen = target.seen
    if target.choices.driver_owner == "operator":
        asked = target.choices.driver_version
    elif seen.driver.state != "bare":
        return seen.driver.installed or seen.driver.running
    else:
        asked = seen.facts["driver"]["unfinished"].get("version") or seen.settings.driver_version
    release = seen.catalog.find(seen.cards.chip, seen.facts["arch"], asked or None)
    return release.version if release else asked


def plan(target: Target) -> Part:
    part, seen, version = Part(), target.seen, wanted_version(target)
    if target.choices.driver_owner == "operator":
        _by_operator(target, part, version)
    elif seen.facts["driver"]["unfinished"] or seen.driver.state in ("bare", "not_loaded"):
        _on_host(seen, part, version)
    asked = seen.settings.driver_version
    release = select(seen, part, asked) if asked and version and not versions.same(asked, version) else None
    if release and release.version != version:
        part.notes.append(f"driver {version} stays; upgrade.yml would move it to {release.version}")
    if part.steps:
        _check_machine(target, part, version)
    _check_version(target, part, version)
    return part


def _on_host(seen: Observation, part: Part, version: str) -> None:
    release = select(seen, part, version)
    settings, driver = seen.settings, seen.facts["driver"]
    needs = [Need(release)] if release else []
    resume = versions.same(driver["unfinished"].get("version", ""), version)
    if resume:
        parts, action = driver["unfinished"]["remaining"], "finish installing"
    elif seen.driver.state == "not_loaded":
        parts, action = ["driver"], f"repair, for kernel {seen.facts['kernel']['running']},"
    else:
        parts, action = ["driver", "firmware"], "install"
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
    path = driver["root"] if "Driver_Install_Path_Param" in driver["install_info"] else settings.driver_install_path
    part.needs += needs
    part.add(
        "driver",
        f"{action} {' then '.join(parts)} {version}",
        version=version,
        parts=parts,
        resume=resume,
        packages=[{"package": need.release.package, "sha256": need.release.sha256} for need in needs],
        install_path=path,
        user=settings.driver_user,
        group=settings.driver_group,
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
    if seen.driver.state in ("bare", "not_loaded") or (node and node.record("maintenance")):
        part.add("operator_driver", f"let the operator install driver {version}, and wait for its pod")


def _check_machine(target: Target, part: Part, version: str) -> None:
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
    if facts["secure_boot"] and not settings.allow_secure_boot:
        fix = "turn it off, or have DKMS sign modules with an enrolled key and set npu_allow_secure_boot=true"
        part.block("secure-boot", "Secure Boot is on", "a kernel that loads Huawei's unsigned modules", fix)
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


def must_reboot(seen: Observation, node: Node | None) -> bool:
    return seen.driver.state == "reboot_pending" or asks_for_approval(node)


def asks_for_approval(node: Node | None) -> bool:
    return bool(node and node.labels.get(REBOOT_REQUIRED) == "true")


def kernel_to_build_for(seen: Observation) -> str:
    """The kernel that a reboot would start without the driver, if any."""
    kernel = seen.facts["kernel"]
    return "" if kernel["next"] in (kernel["running"], *kernel["with_driver"]) else str(kernel["next"])


def plan_reboot(target: Target, installing: bool) -> Part:
    part, seen = Part(), target.seen
    other_kernel = kernel_to_build_for(seen)
    if not installing and not must_reboot(seen, target.node):
        if other_kernel and not target.choices.prebuilt_driver:
            part.notes.append(f"the next boot starts kernel {other_kernel}, which has no driver; run site.yml after it")
        return part
    part.add("reboot", "reboot if the install asks for it" if installing else "reboot, to make the install live")
    if seen.is_controller:
        part.notes.append("this machine runs Ansible, so its reboot is left to you")
    if other_kernel and (target.choices.prebuilt_driver or not (installing or seen.facts["driver"]["dkms"])):
        fix = f"make {seen.facts['kernel']['running']} the default kernel, or reboot into the new one first"
        part.block("next-kernel", f"the next boot starts kernel {other_kernel}", "a driver built for it", fix)
    return part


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
