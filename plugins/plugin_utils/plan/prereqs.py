"""Plans what the operating system needs: packages, accounts, folders and a kernel hold."""

from __future__ import annotations

import re

from .. import datafile, systems
from ..model import Json, listing
from ..observation import APT_KERNEL_PIN, LIBC_KERNEL_HEADER, LOG_ROOT, MINDCLUSTER_ACCOUNT, VNPU_CONFIG, Observation
from ..release_sources import Release
from .context import Need, Part, Target
from .packages import CACHE
from .reboot import kernel_to_build_for

# MindCluster expects 1000. Where a login user has it, a fixed second choice keeps such nodes alike.
DRIVER_IDS = (1000, *range(1900, 2000))
MINDCLUSTER_ID = 9000
APT_PIN = """\
Explanation: Written by npuops.provision (npu_hold_kernel): a new kernel would start without the NPU driver.
Package: /^linux-(image-.*|generic.*|virtual.*|headers-generic.*|headers-virtual.*)$/
Pin: release o=*
Pin-Priority: -1
"""
RPM_KERNELS = ("kernel", "kernel-core", "kernel-modules*")


def plan(target: Target, steps: set[str]) -> Part:
    """`steps` are the node's other steps, which decide what is needed."""
    part, seen = Part(), target.seen
    builds = bool(steps & {"driver", "operator_driver"}) and not target.choices.prebuilt_driver
    groups = (
        [seen.cards.vendor] * builds
        + ["operator"] * (builds and "operator_driver" in steps)
        + ["runtime"] * ("runtime" in steps)
    )
    kernels = [seen.facts["kernel"]["running"]] * builds
    if "reboot" in steps and not target.choices.prebuilt_driver and kernel_to_build_for(seen):
        kernels.append(kernel_to_build_for(seen))
    _packages(seen, part, groups, kernels)
    mindcluster = target.choices.ascend and target.choices.settings.operator_delivery == "mindcluster"
    _accounts(seen, part, target.choices.ascend and (builds or mindcluster), mindcluster)
    if loose := seen.facts["driver"].get("loose_files"):
        paths = [{"path": path, "state": "file", "mode": "0755"} for path in loose]
        part.add("paths", f"let only root write {listing(loose)}", paths=paths)
    if mindcluster:
        _mindcluster_paths(target, part)
    if seen.settings.hold_kernel:
        _hold_kernel(seen.facts, part)
    return part


def _packages(seen: Observation, part: Part, groups: list[str], kernels: list[str]) -> None:
    facts = seen.facts
    manager = facts["package_manager"]
    family = "apt" if manager == "apt" else "rpm"
    table = datafile.load("os_packages")
    absent = [item for group in groups for command, item in table[group].items() if command not in facts["commands"]]
    names = [item[family] for item in absent if family in item]
    prefix = "linux-headers-" if family == "apt" else "kernel-devel-"
    headers = {prefix + kernel: kernel for kernel in kernels if kernel not in facts["kernel"]["with_headers"]}
    names += headers
    if seen.cards.vendor in groups:
        names += seen.settings.extra_os_packages
        if family == "rpm" and LIBC_KERNEL_HEADER not in facts["paths"]:
            names.append(f"kernel-headers-{facts['kernel']['running']}")
    names = list(dict.fromkeys(names))
    if not names:
        return
    if not manager:
        part.block("os-packages", "neither apt, dnf nor yum", listing(names, 30), "install those packages by hand")
        return
    rehearsal = seen.os_rehearsal
    missing = [name for name in rehearsal.get("missing", []) if name in names]
    if "dkms" in missing and groups[:1] == ["ascend"] and "operator" not in groups and len(kernels) == 1:
        part.notes.append("no repository has dkms, so the driver is built for the running kernel only")
        names.remove("dkms")
        missing.remove("dkms")
    system = systems.key(facts)
    archive = seen.settings.os_archives.get(system, {})
    part.needs += [Need(Release("os", "", "", "", **archive))] if archive else []
    part.add(
        "os_packages",
        f"install {listing(names, 30)} with {manager}" + ", from the bundle" * bool(archive),
        manager=manager,
        names=names,
        archive=archive and {"source": f"{CACHE}/packages/{archive['package']}", "sha256": archive["sha256"]},
        route=seen.settings.route,
        timeout=seen.settings.install_timeout,
    )
    lacks = f"the bundle's packages for {system} lack" if archive else "no repository offers"
    place = (
        f"to npu_download_os_packages for {system}"
        if seen.settings.fleet.bundle
        else f"to the node's {manager} repositories"
    )
    trouble = "".join(f" ({line})" for line in rehearsal.get("repository_errors", [])[:1])
    for name in (name for name in missing if name in headers):
        fix = f"add it {place}, or boot a kernel whose headers can be had"
        part.block("kernel-headers", f"{lacks} {name}{trouble}", f"headers for kernel {headers[name]}", fix)
    if others := [name for name in missing if name not in headers] + rehearsal.get("dependencies", []):
        part.block("os-packages", f"{lacks} {listing(others, 200)}{trouble}", "those packages", f"add them {place}")
    if rehearsal.get("error"):
        found = f"{manager} says: {rehearsal['error']}"
        part.block("os-packages", found, listing(names, 30), f"repair {manager}, or add them {place}")
    if rehearsal.get("kernels"):
        fix = "install the packages yourself, or update the kernel and reboot first"
        part.block("new-kernel", f"the transaction would bring {listing(rehearsal['kernels'])}", "no new kernel", fix)


def _accounts(seen: Observation, part: Part, for_driver: bool, for_mindcluster: bool) -> None:
    known, settings = seen.facts["accounts"], seen.settings
    wanted = [(settings.driver_user, settings.driver_group, settings.driver_uid, settings.driver_gid)] * for_driver
    wanted += [(MINDCLUSTER_ACCOUNT, MINDCLUSTER_ACCOUNT, MINDCLUSTER_ID, MINDCLUSTER_ID)] * for_mindcluster
    groups, users = [], []
    for user, group, uid, gid in wanted:
        for name in {user, group} & set(known["directory_only"]):
            fix = "add it to the local files with the same ids, or change npu_driver_user and npu_driver_group"
            part.block("account", f"{name} comes from a directory service", "it in /etc/passwd and /etc/group", fix)
        if group not in known["groups"]:
            groups.append({"name": group, "gid": _free_id(part, known, "gid", group, gid)})
        memberships = list(dict.fromkeys([group, settings.driver_group]))
        if user not in known["users"]:
            users.append(
                {"name": user, "uid": _free_id(part, known, "uid", user, uid), "group": group, "groups": memberships}
            )
        elif not all(_is_member(known, user, name) for name in memberships):
            users.append({"name": user, "groups": memberships})
    if groups or users:
        names = dict.fromkeys(item["name"] for item in groups + users)
        part.add("accounts", f"create the account {listing(names)}", groups=groups, users=users)


def _is_member(known: Json, user: str, group: str) -> bool:
    entry = known["groups"].get(group)
    return bool(entry and (user in entry["members"] or entry["gid"] == known["users"][user]["gid"]))


def _free_id(part: Part, known: Json, kind: str, name: str, asked: int | None) -> int:
    taken = known[f"{kind}s"]
    if asked is not None:
        if str(asked) in taken:
            fix = "renumber that account" + ("" if name == MINDCLUSTER_ACCOUNT else f", or change npu_driver_{kind}")
            part.block("account", f"{kind.upper()} {asked} belongs to {taken[str(asked)]}", f"it for {name}", fix)
        return asked
    free = next(number for number in DRIVER_IDS if str(number) not in taken)
    if free != DRIVER_IDS[0]:
        part.notes.append(
            f"{kind.upper()} {DRIVER_IDS[0]} belongs to {taken[str(DRIVER_IDS[0])]}, so {name} gets {free}"
        )
    return free


def _mindcluster_paths(target: Target, part: Part) -> None:
    switches, present = target.choices.switches, target.seen.facts["paths"]
    logs = [
        item["log_folder"]
        for key, item in datafile.load("components").items()
        if switches[key] and "log_folder" in item
    ]
    paths = [
        {"path": LOG_ROOT, "state": "directory", "mode": "0755"},
        *({"path": f"{LOG_ROOT}/{name}", "state": "directory", "mode": "0750"} for name in logs),
        *[{"path": VNPU_CONFIG, "state": "touch", "mode": "0644"}] * switches["volcano"],
    ]
    absent = [item for item in paths if item["path"] not in present]
    if absent:
        part.add("paths", f"create {listing(item['path'] for item in absent)}", paths=absent)


def _hold_kernel(facts: Json, part: Part) -> None:
    if facts["package_manager"] == "apt":
        if APT_KERNEL_PIN not in facts["paths"]:
            part.add("apt_kernel_hold", "hold the kernel", path=APT_KERNEL_PIN, content=APT_PIN)
        return
    config = facts["package_manager_config"]
    old = config["exclude_line"]
    absent = [name for name in RPM_KERNELS if name not in re.split(r"[=,\s]+", old)]
    if absent and config["path"]:
        line = f"{old.rstrip()} {' '.join(absent)}" if old else f"exclude={' '.join(absent)}"
        part.add("rpm_kernel_hold", "hold the kernel", path=config["path"], line=line, old_line=old)
