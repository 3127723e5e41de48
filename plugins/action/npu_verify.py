from __future__ import annotations

from contextlib import closing
from functools import partial
from typing import Any

from ..module_utils.ascend import container_check
from ..module_utils.system import drivers
from ..plugin_utils import driver_status, proof, validation
from ..plugin_utils.action_base import ProvisionAction
from ..plugin_utils.cluster import pods, pull_secrets
from ..plugin_utils.cluster.read import RUNTIME_CLASS, read_node, read_pods, read_policy, read_workloads
from ..plugin_utils.cluster.state import is_ours, record_annotation
from ..plugin_utils.model import PREFIX, Failure, Json, Problem
from ..plugin_utils.observation import Observation
from ..plugin_utils.plan.cluster import policy_trouble
from ..plugin_utils.plan.context import Target
from ..plugin_utils.plan.mlu_plugin import HAMI
from ..plugin_utils.plan.runtime import engine_of

# Chips take a while to start after a boot, but one in Alarm does not mend, and nor does a pod's output.
PATIENCE = {"chip-health": 10, "chip-count": 120, "driver-version": 0, "validation": 0, "no-npu-nodes": 180}


class ActionModule(ProvisionAction):
    _supports_check_mode = False

    def act(self, **_: Any) -> Json:
        plan = self.progress.plan
        step = plan.steps["verify"].arguments
        if plan.steps.keys() & {"maintenance", "paths"} or self.progress.undone_for:
            # The installer looked when it was done, which holds unless something has happened since.
            changed_since = self.progress.rebooted or plan.steps.keys() & {"runtime", "mlu_mode"}
            if "driver" not in plan.steps or changed_since or self._judge(self.seen):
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
            return self._judge(self.observe_again())
        except Failure as failure:
            return failure.problems

    def _judge(self, seen: Observation) -> list[Problem]:
        problems = driver_status.problems(seen.driver, seen.cards, self.progress.plan.version)
        return problems + driver_status.firmware_problems(seen.driver) * self.progress.plan.flashes

    def _node_problems(self) -> list[Problem]:
        node, seen = read_node(self.kube, self.progress.node), self.seen
        self.progress.allocatable = node.count(next(iter(seen.allocatable)))
        self.save_progress()
        wrong = proof.offers_wrongly(seen, node)
        if not wrong:
            return []
        if not self.fleet.run.verify_only:
            pull_secrets.share(self.kube, self.choices)
        plugins = [item for item in read_workloads(self.kube) if item.component == seen.vendor.PLUGIN]
        here = [pods.describe(pod) for pod in read_pods(self.kube, node.name) if pods.belongs_to(pod, plugins)]
        by_operator = self.own_choices.ascend and self.choices.settings.has_operator
        trouble = policy_trouble(read_policy(self.kube)) if by_operator and not here else None
        found = f"{', '.join(wrong)} allocatable; {'; '.join(here) or 'no device plugin pod is on this Node'}"
        needed = ", ".join(f"{amount} {key}" for key, amount in seen.allocatable.items())
        fix = "read the device plugin's log; if it has no pod here, check the Node's labels and taints"
        return [trouble or Problem("allocatable", found, needed, fix)]

    def _placement(self) -> dict[str, str]:
        choices = self.own_choices
        if not choices.ascend:
            return {
                "schedulerName": (choices.settings.mlu_scheduler or HAMI)
                * (self.seen.settings.mlu_mode == "dynamic-smlu")
            }
        promised = choices.runtime_owner and not choices.prebuilt_driver and "runtime" in self.fleet.run.parts
        return {"runtimeClassName": "ascend" * bool(promised or self.kube.get(RUNTIME_CLASS))}

    def _run_pod(self) -> bool:
        """False if no card is free."""
        kube, seen, name, fleet = self.kube, self.seen, self.progress.node, self.choices.settings
        validation.remove_leftovers(kube, fleet.validation_namespace, name)
        taken = [pods.requests_of(pod) for pod in read_pods(kube, name) if pods.cards_of(pod) and not is_ours(pod)]
        free = {key: amount - sum(int(item.get(key, 0)) for item in taken) for key, amount in seen.allocatable.items()}
        by_volcano = self.choices.switches["volcano"] or fleet.operator_delivery == "managed"
        requests = seen.vendor.requests(free, whole_node_only=by_volcano, idle=not taken)
        if not requests or any(not item["in_pod"] for item in seen.facts["driver"]["holders"]):
            return False
        pull_secrets.copy_to(kube, fleet, fleet.validation_namespace)
        for limits in requests:
            pod = validation.for_node(seen.settings, seen.vendor.SCRIPT, name, limits, **self._placement())
            with closing(
                validation.Trial(kube, pod, partial(seen.vendor.judge_output, limits=limits, where="pod"))
            ) as trial:
                self._wait("the validation pod", trial.look)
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
        request: Json = {
            "kind": engine_of(Target(seen, None, self.choices, self.store.get("cluster")[0]))["kind"],
            "image": validation.image_of(seen.settings),
            "script": seen.vendor.SCRIPT,
            "chip_index": free[0],
            "timeout": seen.settings.verify_timeout,
        }
        output = self.link.call(partial(container_check.check, **request), 3 * request["timeout"], "container")
        problems = seen.vendor.judge_output(output, {"chip": 1}, f"container of {request['image']}")
        if problems:
            raise Failure(*problems)
        if record:
            self.link.call(partial(drivers.store_proof, proof=proof.of(seen)))
        return True
