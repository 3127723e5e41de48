from __future__ import annotations

from functools import partial
from typing import Any

from ..module_utils.system import drivers
from ..plugin_utils.action_base import ProvisionAction
from ..plugin_utils.maintenance import drain
from ..plugin_utils.model import Failure, Json, Pending, Problem
from ..plugin_utils.plan import reboot
from ..plugin_utils.plan.rollout import APPROVAL


class ActionModule(ProvisionAction):
    _supports_check_mode = False

    def act(self, **arguments: Any) -> Json:
        installer_looked = self.progress.plan.steps.keys() & {"driver", "remove_driver"}
        seen, node = self.seen if installer_looked else self.observe_again(), self.node()
        if seen.facts["driver"]["unfinished"] and not self.fleet.run.uninstalling:
            found = "the installer has not finished, and the connection to it was lost"
            raise Failure(Problem("unfinished", found, "it done before any reboot", "run again; the install resumes"))
        needed = reboot.must_reboot(seen, node) or (self.progress.plan.flashes and bool(seen.driver.dormant_firmware))
        kernel = reboot.kernel_to_build_for(seen) if needed and not self.fleet.run.uninstalling else ""
        if kernel and not seen.facts["driver"]["dkms"]:
            fix = f"make {seen.facts['kernel']['running']} the default kernel, and run again"
            raise Failure(
                Problem("next-kernel", f"the next boot starts kernel {kernel}", "a DKMS driver, to build for it", fix)
            )
        if needed and seen.is_controller:
            fix = "reboot it yourself, and run again to verify and uncordon it"
            raise Pending(Problem("controller", "this machine runs Ansible and must reboot", "a reboot by you", fix))
        if needed and not seen.settings.stop_containers and seen.facts["containers"]:
            # They have started since the drain.
            raise Pending(*drain.work_at_risk(drain.Occupants(), [], seen.facts["containers"]))
        self.progress.rebooted |= needed
        self.save_progress()
        if kernel:
            module, timeout = seen.facts["driver"]["dkms"], seen.settings.install_timeout
            self.link.call(partial(drivers.build_for_kernel, module=module, kernel=kernel, timeout=timeout), timeout)
        if reboot.asks_for_approval(node):
            return self._let_the_operator_reboot()
        if needed:
            self.link.reboot(seen.facts["identity"]["boot_id"], seen.settings.reboot_timeout)
        return {"changed": needed}

    def _let_the_operator_reboot(self) -> Json:
        old_boot = self.seen.facts["identity"]["boot_id"]
        self.kube.patch(f"/api/v1/nodes/{self.progress.node}", {"metadata": {"annotations": {APPROVAL: "true"}}})

        def look() -> list[Problem]:
            node = self.node()
            if node and node.info.get("bootID") != old_boot:
                return []
            return [
                Problem(
                    "reboot",
                    "the Node still has its old boot id",
                    "a new one",
                    "look at its console and the operator's log",
                )
            ]

        self.waiter.until("the operator to reboot the node", look, self.seen.settings.reboot_timeout)
        self._connection.reset()
        return {"changed": True}
