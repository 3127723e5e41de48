from __future__ import annotations

from typing import Any

from ..plugin_utils import driver_status, proof, validation
from ..plugin_utils.action_base import ProvisionAction
from ..plugin_utils.cluster import pods, pull_secrets
from ..plugin_utils.cluster.read import read_node, read_pods, read_policy, read_workloads
from ..plugin_utils.cluster.state import is_ours, record_annotation
from ..plugin_utils.model import PREFIX, Failure, Json, Problem
from ..plugin_utils.plan.cluster import policy_trouble
from ..plugin_utils.plan.context import Target
from ..plugin_utils.plan.runtime import engine_of

# Chips take a while to start after a boot, but one in Alarm does not mend, and nor does a pod's output.
PATIENCE = {"chip-health": 10, "chip-count": 120, "driver-version": 0, "validation": 0, "no-npu-nodes": 180}


class ActionModule(ProvisionAction):
    _supports_check_mode = False

    def act(self, **_: Any) -> Json:
        plan = self.progress.plan
        step = plan.steps["verify"].arguments
        if "maintenance" in plan.steps or self.progress.undone_for:
            self._wait("the driver", self._host_problems)
        if self.progress.node:
            self._wait("the kubelet", self.kubelet_problems)
        if step["workload"] == "pod":
            self._wait("allocatable to equal the chips", self._node_problems)
            used = self._run_pod()
        else:
            used = step["workload"] != "container" or self._run_container(record=not step["read_only"])
        self.progress.verdict = "ready" if used else "busy"
        self.save_progress()
        return {"changed": bool(used and step["workload"] and not step["read_only"]), "verdict": self.progress.verdict}

    def _wait(self, what: str, look: Any) -> None:
        self.waiter.until(what, look, self.seen.settings.verify_timeout, PATIENCE)

    def _host_problems(self) -> list[Problem]:
        try:
            seen = self.observe_again()
        except Failure as failure:
            return failure.problems
        problems = driver_status.problems(seen.driver, seen.cards, self.progress.plan.version)
        if self.progress.plan.flashes and seen.driver.dormant_firmware:
            found, fix = f"the cards run firmware {seen.driver.firmware}", "power-cycle the server, and run again"
            problems.append(Problem("firmware-version", found, f"the flashed {seen.driver.dormant_firmware}", fix))
        return problems

    def _node_problems(self) -> list[Problem]:
        node, cards = read_node(self.kube, self.progress.node), self.seen.cards
        self.progress.allocatable = node.count(cards.resource)
        self.save_progress()
        if self.progress.allocatable == cards.chip_count:
            return []
        if not self.fleet.run.verify_only:
            pull_secrets.share(self.kube, self.choices)
        plugins = [item for item in read_workloads(self.kube) if item.component == "device_plugin"]
        here = [pods.describe(pod) for pod in read_pods(self.kube, node.name) if pods.belongs_to(pod, plugins)]
        trouble = policy_trouble(read_policy(self.kube)) if self.choices.settings.has_operator and not here else None
        plugin = "; ".join(here) or "no device plugin pod is on this Node"
        found = f"{self.progress.allocatable} {cards.resource} allocatable; {plugin}"
        fix = "read the device plugin's log; if it has no pod here, check the Node's labels and taints"
        return [trouble or Problem("allocatable", found, str(cards.chip_count), fix)]

    def _run_pod(self) -> bool:
        """False if no card is free. The pod asks for all that are, which also bypasses Volcano's allocation."""
        kube, seen, name, fleet = self.kube, self.seen, self.progress.node, self.choices.settings
        validation.remove_leftovers(kube, fleet.validation_namespace, name)
        taken = sum(pods.cards_of(pod) for pod in read_pods(kube, name) if not is_ours(pod))
        free = seen.cards.chip_count - taken
        held_outside = any(not item["in_pod"] for item in seen.facts["driver"]["holders"])
        by_volcano = self.choices.switches["volcano"] or fleet.operator_delivery == "managed"
        if free <= 0 or held_outside or (taken and by_volcano):
            return False
        pull_secrets.copy_to(kube, fleet, fleet.validation_namespace)
        promised = (
            bool(self.choices.runtime_owner) and not self.choices.prebuilt_driver and "runtime" in self.fleet.run.parts
        )
        runtime_class = promised or bool(kube.get("/apis/node.k8s.io/v1/runtimeclasses/ascend"))
        pod = validation.definition(seen.settings, name, seen.cards.resource, free, runtime_class)
        try:
            self._wait("the validation pod", validation.Trial(kube, pod, free).look)
        finally:
            validation.remove_leftovers(kube, fleet.validation_namespace, name)
        versions = {
            f"{PREFIX}driver-version": seen.driver.running,
            f"{PREFIX}firmware-version": seen.driver.firmware[:63].strip("._"),
        }
        kube.patch(
            f"/api/v1/nodes/{name}",
            {"metadata": {"labels": versions, "annotations": record_annotation("proof", proof.of(seen))}},
        )
        return True

    def _run_container(self, record: bool) -> bool:
        seen = self.seen
        free = [index for index in range(len(seen.driver.chips)) if index not in seen.driver.busy_chips]
        if not free:
            return False
        request = {
            "kind": engine_of(Target(seen, None, self.choices, self.store.get("cluster")[0]))["kind"],
            "image": validation.image_of(seen.settings),
            "script": validation.SCRIPT,
            "chip_index": free[0],
            "timeout": seen.settings.verify_timeout,
        }
        result = self.call("npu_container", {**request, "proof": proof.of(seen) if record else {}})
        problems = validation.judge_output(result["output"], 1, f"container of {request['image']}")
        if problems:
            raise Failure(*problems)
        return True
