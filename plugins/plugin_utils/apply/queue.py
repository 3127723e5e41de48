"""Waits for a node's turn, and claims its slot."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timezone

from ..action_base import ProvisionAction
from ..model import PREFIX, Pending, Problem, listing
from . import budget
from .budget import Claim, Obstacle
from .ledger import Ledger
from .line import Line

PAUSE_LABEL = PREFIX + "paused"


class Later(Exception):
    """In a lockstep play, the node that is in the way cannot move while this task waits."""


class Queue:
    def __init__(self, action: ProvisionAction, ledger: Ledger, is_idle: Callable[[], bool]) -> None:
        self._action, self._ledger, self._is_idle = action, ledger, is_idle
        self._store, self._settings, plan = action.store, action.choices.settings, action.progress.plan
        self._release = (action.seen.cards.chip, plan.version)
        self._installs = bool(plan.steps.keys() & {"driver", "operator_driver"})
        self._ahead: list[str] | None = None
        self._claim: Claim | None = None
        self._line = Line(self._store, action.host, action.fleet.order)
        self._goes_last = action.seen.is_controller and "reboot" in plan.steps and action.variables["ansible_forks"] > 1

    def wait(self) -> Claim:
        # A long queue is no failure while it moves, so each change of the nodes ahead starts the wait anew.
        try:
            while not self._claim:
                self._action.waiter.until(
                    "a maintenance slot", self._try, self._action.seen.settings.slot_timeout, error=Pending
                )
        finally:
            self._line.leave()
        return self._claim

    def _try(self) -> list[Problem]:
        self._check_not_stopped()
        if not (self._line.joined or self._goes_last):
            self._line.join(self._wanted_claim(), self._release)
        if paused := self._paused():
            return paused
        obstacle = self._others_first() or self._take()
        if not obstacle:
            return []
        if not obstacle.awaited:
            raise Pending(obstacle.problem)
        if self._action.in_lockstep and self._unfinished().keys() & obstacle.awaited:
            raise Later
        moved, self._ahead = self._ahead not in (None, obstacle.awaited), obstacle.awaited
        return [] if moved else [obstacle.problem]

    def _check_not_stopped(self) -> None:
        canary = self._installs and self._store.get("halted {} {}".format(*self._release))
        failed = self._store.get("failed", []) if self._action.fleet.run.upgrading else []
        deadline, again = self._settings.start_before, "put that right, or leave it out, and run again"
        if len(failed) >= self._settings.max_failures:
            raise Pending(
                Problem(
                    "stopped",
                    f"{listing(failed)} failed",
                    f"fewer than npu_max_failures ({self._settings.max_failures})",
                    again,
                )
            )
        if canary:
            raise Pending(
                Problem("canary", f"the canary for {self._release[0]}, {canary}, failed", "it to pass first", again)
            )
        if deadline and datetime.now(timezone.utc) >= datetime.fromisoformat(deadline):
            raise Pending(
                Problem("too-late", f"it is past {deadline}", "a start before then", "run again in the next window")
            )

    def _paused(self) -> list[Problem]:
        namespace = self._action.kube.get("/api/v1/namespaces/kube-system") if self._action.progress.node else {}
        if namespace.get("metadata", {}).get("labels", {}).get(PAUSE_LABEL) != "true":
            return []
        return [
            Problem(
                "paused",
                "the rollout is paused",
                "it resumed",
                f"run `kubectl label namespace kube-system {PAUSE_LABEL}-`",
            )
        ]

    def _unfinished(self, hosts: list[str] | None = None) -> dict[str, str]:
        """The other hosts of this play that have maintenance ahead of them, by Node."""
        playing = [host for host in self._action.variables["ansible_play_batch"] if hosts is None or host in hosts]
        others = (self._store.get(f"run {host}") for host in playing if host != self._action.host)
        return {item.node or item.host: item.host for item in others if item and "maintenance" in item.view()["steps"]}

    def _others_first(self) -> Obstacle | None:
        """The planned canary goes first. The controller keeps its slot until somebody reboots it, so it goes last."""
        canary = self._action.fleet.canaries.get(self._release) if self._installs else None
        others = sorted(self._unfinished() if self._goes_last else self._unfinished([canary]) if canary else [])
        return (
            Obstacle(Problem("no-slot", f"{listing(others)} goes first", "that done", "run again"), others)
            if others
            else None
        )

    def _take(self) -> Obstacle | None:
        me = self._wanted_claim()
        if obstacle := self._obstacle(me, fresh=False):
            return obstacle
        with self._ledger.exclusive():
            if obstacle := self._obstacle(me, fresh=True):
                return obstacle
            self._check_not_stopped()
            self._ledger.put(me)
        self._claim = me
        if not me.in_budget and self._is_new() and not self._is_idle():
            # A pod landed just before the cordon, so this node must queue within the budget.
            self._ledger.drop(me)
            self._claim = None
        return None

    def _is_new(self) -> bool:
        seen = self._action.seen
        return seen.driver.state == "bare" and not seen.facts["driver"]["install_info"]

    def _wanted_claim(self) -> Claim:
        node, name = self._action.node(), self._action.progress.node or self._action.host
        if node and node.skipped:
            raise Pending(
                Problem("skipped", f"Node {name} was given the skip label", "no such label", "remove it, and run again")
            )
        control_plane = bool(node and node.control_plane)
        outside = self._is_new() and not control_plane and self._is_idle()
        earlier = self._ledger.own(name) or Claim(name, self._release[0])
        cordoned = bool(node and not node.cordoned)
        return replace(
            earlier,
            installs=self._installs,
            in_budget=not outside,
            control_plane=control_plane,
            cordoned=cordoned,
            failure="",
        )

    def _obstacle(self, me: Claim, fresh: bool) -> Obstacle | None:
        claims = self._ledger.claims(fresh)
        others = [claim for claim in claims if claim.node != me.node]
        # A node that is down already takes nothing more out of service.
        room = self._action.fleet.budget + len(others) * any(
            claim.node == me.node and claim.failure for claim in claims
        )
        limits, proven = budget.Limits(room, self._settings.max_parallel), self._store.get("proven")
        ahead = [(claim, release in proven) for claim, release in self._line.ahead()] if me.in_budget else []
        return budget.obstacle(me, budget.with_those_ahead(others, ahead, limits), limits, self._release in proven)
