"""A vendor whose driver we install on the host. It overrides what is particular to it."""

from ..config.settings import Settings
from ..core.steps import Step, Tag
from ..host.node_plan import Part, Target
from ..host.vendor import Prover, Questions, Vendor
from ..steps import driver
from ..steps.reboot import kernel_to_build_for, plan_reboot
from ..steps.removal import plan_driver_removal
from ..steps.system_packages import Tools, plan_prereqs


class BaseVendor(Vendor):
    # What building its driver takes.
    tools: Tools = {}  # noqa: RUF012

    def questions(self, settings: Settings) -> Questions:
        return Questions(commands=tuple(self.tools))

    def wanted_version(self, target: Target) -> str:
        return driver.wanted_version(target)

    def plan_parts(self, target: Target) -> list[Part]:
        seen = target.seen
        installing = driver.plan_driver(target, self.wanted_version(target))
        rebooting = plan_reboot(seen, installing)
        builds, other_kernel = bool(installing.steps), kernel_to_build_for(seen) if rebooting.steps else ""
        return [plan_prereqs(seen, self.tools if builds else {}, builds, other_kernel), installing, rebooting]

    def plan_removal(self, target: Target) -> list[Step]:
        return plan_driver_removal(target)

    def prover(self, target: Target) -> Prover:
        expected = target.run.tags & {Tag.PLUGIN, Tag.VERIFY}
        return Prover.POD if target.node and (expected or self.plugin_serves(target)) else Prover.NOTHING

    def plugin_serves(self, target: Target) -> bool:
        node = target.node
        return bool(node and target.cluster.running(self.plugin) and any(map(node.count, target.seen.allocatable)))
