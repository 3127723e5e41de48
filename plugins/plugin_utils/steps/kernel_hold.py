"""Keeps the package manager from bringing a new kernel, which would start without the driver."""

import re
from dataclasses import dataclass
from functools import partial

from ...module_utils.system import configuration
from ..core.steps import Phase, Tag, harmless
from ..host.facts import Facts
from ..host.node_plan import Part
from ..host.work import NodeStep, Work

APT_KERNEL_PIN = "/etc/apt/preferences.d/npuops-kernel"
APT_PIN = """\
Explanation: Written by npuops.provision (npu_hold_kernel): a new kernel would start without the NPU driver.
Package: /^linux-(image-.*|generic.*|virtual.*|headers-generic.*|headers-virtual.*)$/
Pin: release o=*
Pin-Priority: -1
"""
RPM_KERNELS = ("kernel", "kernel-core", "kernel-modules*")


@dataclass(frozen=True)
class HoldKernelInApt(NodeStep):
    name = "apt_kernel_hold"
    traits = harmless(Phase.PREPARE, Tag.PREREQS, rights=())

    def apply(self, work: Work) -> None:
        work.diffs += work.change(partial(configuration.write_file, path=APT_KERNEL_PIN, content=APT_PIN))


@dataclass(frozen=True)
class HoldKernelInRpm(NodeStep):
    name = "rpm_kernel_hold"
    traits = harmless(Phase.PREPARE, Tag.PREREQS, rights=())

    path: str
    old_line: str
    line: str

    def apply(self, work: Work) -> None:
        call = partial(configuration.set_main_option, path=self.path, old_line=self.old_line, line=self.line)
        work.diffs += work.change(call)


def plan_hold(facts: Facts, part: Part) -> None:
    if facts.package_manager == "apt":
        if APT_KERNEL_PIN not in facts.paths:
            part.add(HoldKernelInApt("hold the kernel"))
        return
    path, old = facts.package_manager_config.path, facts.package_manager_config.exclude_line
    absent = " ".join(name for name in RPM_KERNELS if name not in re.split(r"[=,\s]+", old))
    if absent and path:
        part.add(
            HoldKernelInRpm("hold the kernel", path, old, f"{old.rstrip()} {absent}" if old else f"exclude={absent}")
        )
