from __future__ import annotations

from typing import Any

from ..plugin_utils.action_base import ProvisionAction
from ..plugin_utils.cluster import marking
from ..plugin_utils.cluster.read import read_node
from ..plugin_utils.maintenance import withdrawal
from ..plugin_utils.maintenance.ledger import claim_on
from ..plugin_utils.model import Failure, Json, Problem


class ActionModule(ProvisionAction):
    _supports_check_mode = False

    def act(self, **_: Any) -> Json:
        progress, seen = self.progress, self.observe_again()
        if "remove_driver" in progress.plan.steps and seen.driver.state != "bare":
            fix = "read /var/log/ascend_seclog/ascend_install.log, and run again"
            raise Failure(Problem("not-removed", "the driver is still there", "it gone", fix))
        if progress.node:
            if self.own_choices.ascend and self.choices.settings.has_operator:
                marking.close_rule(self.kube, progress.node)
            # Somebody else's labels come back; ours then go for good.
            withdrawal.restore(self.kube, claim_on(read_node(self.kube, progress.node)), with_ours=False)
            marking.forget(self.kube, progress.node)
            if "maintenance" in progress.plan.steps:
                self.waiter.until("the kubelet", self.kubelet_problems, seen.settings.verify_timeout)
        progress.verdict, progress.allocatable = "removed", None
        self.save_progress()
        return {"changed": bool(progress.node)}
