from __future__ import annotations

from typing import Any

from ..plugin_utils.action_base import ProvisionAction
from ..plugin_utils.cluster import marking, pods, pull_secrets
from ..plugin_utils.cluster.read import read_node, read_pods, read_policy, read_workloads
from ..plugin_utils.cluster.state import record_annotation
from ..plugin_utils.maintenance import withdrawal
from ..plugin_utils.maintenance.ledger import claim_on
from ..plugin_utils.model import Json, Problem
from ..plugin_utils.plan import reboot
from ..plugin_utils.plan.cluster import policy_trouble

# NFD looks at a node once a minute. A pod that is still failing after its first retries will not mend.
PATIENCE = {"no-npu-nodes": 180, "driver-pod-failing": 120}


class ActionModule(ProvisionAction):
    def act(self, **_: Any) -> Json:
        plan, node = self.progress.plan, self.progress.node
        if not node:
            return {}
        current = read_node(self.kube, node)
        claim = claim_on(current)
        withdrawn = withdrawal.restore(self.kube, claim, instead=plan.gate)
        if "operator_driver" in plan.steps and not current.record("origin"):
            self.kube.patch(
                f"/api/v1/nodes/{node}",
                {"metadata": {"annotations": record_annotation("origin", {"driver": "operator"})}},
            )
        marking.apply(self.kube, {node: plan.gate})
        if "operator_driver" in plan.steps:
            timeout = self.seen.settings.install_timeout
            self.waiter.until("the operator's driver pod", self._driver_pod, timeout, PATIENCE)
        elif not (plan.gate or withdrawn or self.progress.rebooted) and plan.steps.keys() & {"driver", "runtime"}:
            return {"changed": self._restart_components()}
        return {"changed": bool(plan.gate or withdrawn)}

    def _restart_components(self) -> bool:
        """The device plugin looks for the driver and the runtime only when it starts."""
        workloads = withdrawal.card_daemons(read_workloads(self.kube))
        stale = [pod for pod in read_pods(self.kube, self.progress.node) if pods.belongs_to(pod, workloads)]
        for pod in stale:
            self.kube.delete(pods.path_of(pod))
        return bool(stale)

    def _driver_pod(self) -> list[Problem]:
        pull_secrets.share(self.kube, self.choices)
        workloads = [item for item in read_workloads(self.kube) if item.component == "driver"]
        here = [pod for pod in read_pods(self.kube, self.progress.node) if pods.belongs_to(pod, workloads)]
        if any(map(pods.is_ready, here)) or reboot.asks_for_approval(self.node()):
            return []
        if not here:
            fix = "check the Node's taints, and the operator's log"
            return [
                policy_trouble(read_policy(self.kube))
                or Problem("driver-pod", "no driver pod on this Node", "one", fix)
            ]
        found = pods.describe(here[0])
        fix = "see `kubectl -n {namespace} logs {name} --all-containers` and /var/log/ascend_seclog".format_map(
            here[0]["metadata"]
        )
        failing = any(word in found for word in ("BackOff", "Error", "ErrImage"))
        return [Problem("driver-pod-failing" if failing else "driver-pod", found, "it Ready", fix)]
