from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

from ..plugin_utils.action_base import ProvisionAction
from ..plugin_utils.cluster.read import read_pods, read_workloads
from ..plugin_utils.cluster.state import Workload
from ..plugin_utils.maintenance import budget, drain
from ..plugin_utils.maintenance.budget import Claim
from ..plugin_utils.maintenance.ledger import Ledger, NodeLedger, RunLedger
from ..plugin_utils.model import Json, Pending, Problem, listing

# A fault of one machine says nothing about the release, so another node may take over as the canary.
OWN_FAULTS = {"chip-count", "chip-health", "controller", "next-kernel", "driver-path"}
REASON_LENGTH = 1000


class Later(Exception):
    """In a lockstep play, the node that is in the way cannot move while this task waits."""


class ActionModule(ProvisionAction):
    _supports_check_mode = False
    ARGUMENTS: ClassVar[Json] = {"state": {"type": "str", "choices": ["held", "released"], "required": True}}

    @cached_property
    def ledger(self) -> Ledger:
        return NodeLedger(self.kube, self.store) if self.progress.node else RunLedger(self.store)

    @cached_property
    def name(self) -> str:
        return self.progress.node or self.host

    def act(self, **arguments: Any) -> Json:
        if arguments["state"] == "released":
            return {"changed": self._release()}
        try:
            self._take()
        except Later:
            return {"later": True}
        return {"later": False, "changed": bool(self.progress.node)}

    def _mine(self) -> Claim | None:
        return next((claim for claim in self.ledger.claims() if claim.node == self.name), None)

    def _take(self) -> None:
        settings = self.seen.settings
        # A long queue is no failure while it moves, so each change of the nodes ahead starts the wait anew.
        self.ahead: list[str] | None = None
        while not (claim := self._mine()):
            self.waiter.until("a maintenance slot", self._try_to_claim, settings.slot_timeout, error=Pending)
        self.ledger.put(replace(claim, failure=""))
        self.waiter.until("the node to drain", self._drain, settings.drain_timeout, error=Pending)
        self.ledger.put(replace(claim, failure="", touched=True))

    def _try_to_claim(self) -> list[Problem]:
        halted = self.store.get(f"halted {self.seen.cards.chip}")
        first_install = self.seen.driver.state == "bare"
        if halted and first_install:
            found = f"the canary for {self.seen.cards.chip}, {halted}, failed"
            raise Pending(
                Problem("canary", found, "it to pass first", "put that node right, or leave it out, and run again")
            )
        obstacle = self._others_first() or self._claim(first_install)
        if not obstacle:
            return []
        if not obstacle.awaited:
            raise Pending(obstacle.problem)
        if self._task.get_play().strategy.endswith("linear") and self._unfinished().keys() & obstacle.awaited:
            raise Later
        moved, self.ahead = self.ahead not in (None, obstacle.awaited), obstacle.awaited
        return [] if moved else [obstacle.problem]

    def _unfinished(self) -> dict[str, str]:
        """The other hosts of this play that have maintenance ahead of them, by Node."""
        others = (self.store.get(f"run {host}") for host in self.variables["ansible_play_batch"] if host != self.host)
        return {item.node or item.host: item.host for item in others if item and "maintenance" in item.view()["steps"]}

    def _others_first(self) -> budget.Obstacle | None:
        """The controller keeps its slot until somebody reboots it, so it goes last."""
        last = self.seen.is_controller and "reboot" in self.progress.plan.steps and self.variables["ansible_forks"] > 1
        others = sorted(self._unfinished()) if last else []
        problem = Problem("no-slot", f"{listing(others)} go before the controller", "them done", "run again")
        return budget.Obstacle(problem, others) if others else None

    def _claim(self, first_install: bool) -> budget.Obstacle | None:
        node, fleet, cards = self.node(), self.choices.settings, self.seen.cards
        control_plane = bool(node and node.control_plane)
        new = first_install and not control_plane and not self.seen.facts["driver"]["install_info"] and self._is_idle()
        earlier = node.record("maintenance") if node else {}
        me = Claim(
            self.name,
            cards.chip,
            first_install,
            not new,
            control_plane,
            bool(node and not node.cordoned),
            earlier.get("touched", False),
        )
        limits = budget.Limits(budget.budget_of(fleet.max_unavailable, self.fleet.card_count), fleet.max_parallel)

        def judge() -> budget.Obstacle | None:
            proven = self.store.get(f"proven {cards.chip} {self.progress.plan.version}", False)
            return budget.obstacle(me, self.ledger.claims(), limits, proven)

        if obstacle := judge():
            return obstacle
        with self.ledger.exclusive():
            obstacle = judge()
            if not obstacle and not (first_install and self.store.get(f"halted {cards.chip}")):
                self.ledger.put(me)
        if not obstacle and new and not self._is_idle():
            # A pod landed just before the cordon, so this node must queue within the budget.
            self.ledger.drop(me)
        return obstacle

    @cached_property
    def workloads(self) -> list[Workload]:
        return read_workloads(self.kube)

    def _occupants(self) -> drain.Occupants:
        if not self.progress.node:
            return drain.Occupants()
        budgets = self.kube.items("/apis/policy/v1/poddisruptionbudgets")
        holders, consent = self.seen.facts["driver"]["holders"], self.seen.settings.evict_selector
        return drain.survey(read_pods(self.kube, self.progress.node), budgets, self.workloads, holders, consent)

    def _is_idle(self) -> bool:
        return self._occupants().idle and not self.seen.facts["containers"]

    def _drain(self) -> list[Problem]:
        # Nothing can hold a card that has no driver, which spares a new node one more look.
        seen = self.observe_again() if self.seen.facts["driver"]["loaded"] or not self.progress.node else self.seen
        stops_containers = "reboot" in self.progress.plan.steps and not seen.settings.stop_containers
        occupants = self._occupants()
        at_risk = drain.work_at_risk(
            occupants, seen.facts["driver"]["holders"], seen.facts["containers"] * stops_containers
        )
        # Nothing is evicted from a node that may not be able to go on.
        return at_risk or (drain.evict(self.kube, occupants.evictable) if occupants.evictable else [])

    def _release(self) -> bool:
        claim, progress = self._mine(), self.progress
        if not claim:
            return False
        if progress.verdict or not claim.touched:
            if progress.verdict:
                self.store.put(f"proven {claim.chip} {progress.plan.version}", True)
            self.ledger.drop(claim)
        else:
            canary = claim.first_install and not self.store.get(f"proven {claim.chip} {progress.plan.version}")
            if canary and not {problem.code for problem in progress.problems} <= OWN_FAULTS:
                self.store.put(f"halted {claim.chip}", self.host)
            reason = " ".join(map(str, progress.problems)) or "it was not verified"
            self.ledger.put(replace(claim, failure=reason[:REASON_LENGTH]))
        return bool(progress.node)
