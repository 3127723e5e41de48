"""Plans whether a node must reboot, and for which other kernel the driver must then be built."""

from __future__ import annotations

from ..cluster.state import Node
from ..observation import Observation
from .context import Part, Target

REBOOT_REQUIRED = "npu.openfuyao.com/reboot-required"


def must_reboot(seen: Observation, node: Node | None) -> bool:
    return seen.driver.state == "reboot_pending" or seen.facts["driver"]["reboot_requested"] or asks_for_approval(node)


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
