from __future__ import annotations

from dataclasses import asdict, replace
from functools import cached_property
from typing import Any, ClassVar

from ..plugin_utils import versions
from ..plugin_utils.action_base import ProvisionAction, preload
from ..plugin_utils.cluster.read import read_budgets, read_node, read_pods, read_workloads
from ..plugin_utils.cluster.state import Workload
from ..plugin_utils.maintenance import drain, leases, withdrawal
from ..plugin_utils.maintenance.budget import Claim
from ..plugin_utils.maintenance.ledger import Ledger, NodeLedger, RunLedger
from ..plugin_utils.maintenance.queue import Later, Queue
from ..plugin_utils.model import PREFIX, Failure, Json, Pending, Problem
from ..plugin_utils.plan import labels, reboot
from ..plugin_utils.plan.context import Target
from ..plugin_utils.plan.fleet import plan_target

# A fault of one machine says nothing about the release, so another node may take over as the canary.
OWN_FAULTS = {"chip-count", "chip-health", "controller", "next-kernel", "driver-path"}
REASON_LENGTH = 1000
RECORDS = (PREFIX + "proof", PREFIX + "maintenance")

preload()


class ActionModule(ProvisionAction):
    _supports_check_mode = False
    ARGUMENTS: ClassVar[Json] = {"state": {"type": "str", "choices": ["held", "released"], "required": True}}

    @cached_property
    def ledger(self) -> Ledger:
        if self.progress.node:
            return NodeLedger(self.kube, self.store, self.waiter, count_down_nodes=self.fleet.run.upgrading)
        return RunLedger(self.store)

    @cached_property
    def workloads(self) -> list[Workload]:
        return read_workloads(self.kube)

    def act(self, **arguments: Any) -> Json:
        if arguments["state"] == "released":
            return {"changed": self._release()}
        if self.progress.node and not self.holds_lease(leases.of_node(self.progress.node)):
            self._become_the_nodes_run()
        try:
            changed = "maintenance" in self.progress.plan.steps and self._hold()
        except Later:
            return {**self.progress.view(), "later": True}
        return {**self.progress.view(), "later": False, "changed": changed}

    def _become_the_nodes_run(self) -> None:
        self.take_lease(leases.of_node(self.progress.node), self.seen.settings.slot_timeout)
        node = read_node(self.kube, self.progress.node)
        if any(node.annotations.get(key) != self.progress.records.get(key) for key in RECORDS):
            # Another run has been here since the plan was made, and may have done our work.
            plan = plan_target(
                Target(self.observe_again(), node, self.own_choices, self.store.get("cluster")[0]), self.fleet.run
            )
            if plan.problems:
                raise Failure(*plan.problems)
            if "verify" not in plan.steps:
                plan.add("verify", "verify the driver", workload="", read_only=True)
            self.progress.plan, self.progress.records = plan, node.annotations
            self.save_progress()

    def _hold(self) -> bool:
        settings, node = self.seen.settings, self.node()
        if self.progress.plan.arguments().get("operator_driver", {}).get("replacing"):
            self.waiter.until(
                "the operator to reach this node", self._operators_turn, settings.slot_timeout, error=Pending
            )
        claim = self.ledger.own(self.progress.node or self.host)
        if not claim or (node and not node.cordoned):
            claim = Queue(self, self.ledger, self._is_idle).wait()
        self.waiter.until("the node to drain", self._drain, settings.drain_timeout, error=Pending)
        claim = replace(claim, failure="", touched=True)
        withdraw = (
            node
            and self.seen.facts["driver"]["loaded"]
            and self.progress.plan.steps.keys() & {"driver", "remove_driver", "mlu_mode"}
        )
        if node and withdraw and claim.withdrawn is None:
            claim = replace(claim, withdrawn=asdict(labels.open_gate(node, self.seen.cards, self.choices.settings)))
        self.ledger.put(claim)
        self.progress.touched = True
        self.save_progress()
        if withdraw:
            withdrawal.close(self.kube, claim)
            self.waiter.until("the DaemonSet pods to leave the cards", self._clear_cards, settings.drain_timeout)
        return bool(node)

    def _operators_turn(self) -> list[Problem]:
        if reboot.asks_for_approval(self.node()) or versions.same(
            self.observe_again().driver.running, self.progress.plan.version
        ):
            return []
        fix = "check that the new driver image is in the registry, and read the operator's log"
        return [Problem("operator-upgrade", "it has not asked for this node's reboot", "its request", fix)]

    def _occupants(self) -> drain.Occupants:
        if not self.progress.node:
            return drain.Occupants()
        holders, consent = self.seen.facts["driver"]["holders"], self.seen.settings.evict_selector
        return drain.survey(
            read_pods(self.kube, self.progress.node), read_budgets(self.kube), self.workloads, holders, consent
        )

    def _is_idle(self) -> bool:
        return self._occupants().idle and not self.seen.facts["containers"]

    def _drain(self) -> list[Problem]:
        # Nothing can hold a card that has no driver, which spares a new node one more look.
        unchanged = not self.seen.facts["driver"]["loaded"] and (self.progress.node or not self.seen.facts["engines"])
        seen = self.seen if unchanged else self.observe_again()
        stops_containers = "reboot" in self.progress.plan.steps and not seen.settings.stop_containers
        occupants, containers = self._occupants(), seen.facts["containers"] * stops_containers
        at_risk = drain.work_at_risk(occupants, seen.facts["driver"]["holders"], containers)
        # Nothing is evicted from a node that may not be able to go on.
        return at_risk or (drain.evict(self.kube, occupants.evictable) if occupants.evictable else [])

    def _clear_cards(self) -> list[Problem]:
        daemons = withdrawal.card_daemons(self.workloads, with_driver=True)
        running = read_pods(self.kube, self.progress.node)
        if problems := withdrawal.clear(self.kube, running, daemons, []):
            return problems
        return withdrawal.clear(self.kube, running, daemons, self.observe_again().facts["driver"]["holders"])

    def _release(self) -> bool:
        progress, lease = self.progress, leases.of_node(self.progress.node)
        # Without the Lease, a claim on the Node is another run's.
        claim = self.ledger.own(progress.node or self.host) if self.holds_lease(lease) or not progress.node else None
        if claim:
            self._settle(claim)
        self.give_back_lease(lease)
        self.store.put("freed", self.host)
        return bool(claim and progress.node)

    def _settle(self, claim: Claim) -> None:
        """What the other hosts go by is stored before the slot is free for them."""
        progress = self.progress
        problems = progress.all_problems
        release = (claim.chip, progress.undone_version or progress.plan.version)
        if progress.verdict and not problems:
            with self.store.locked("proven"):
                self.store.put("proven", self.store.get("proven") | {release})
        elif claim.touched and not progress.pending:
            self.count_failure()
            if (
                claim.installs
                and release not in self.store.get("proven")
                and not {item.code for item in problems} <= OWN_FAULTS
            ):
                self.store.put("halted {} {}".format(*release), self.host)
        if progress.verdict or not claim.touched:
            self.ledger.drop(claim)
        else:
            reason = " ".join(map(str, progress.problems + progress.undone_for)) or "it was not verified"
            self.ledger.put(replace(claim, failure=reason[:REASON_LENGTH]))
