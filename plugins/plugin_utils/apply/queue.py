"""Waits for a node's turn, and claims its slot."""

from dataclasses import replace
from itertools import takewhile

from ..core.errors import Pending
from ..core.findings import Problem, listing
from ..host.fleet import ReleaseKey
from ..host.work import Work
from ..kube.records import Claim, State
from ..planner import budget
from ..planner.budget import Limits, Obstacle, with_those_ahead
from .claims import RunClaim
from .drain import Drain
from .session import Session
from .slots import DOWN, PAUSE_LABEL, control_plane_down, one_at_a_time, read_slots
from .stops import check_may_start, check_not_skipped
from .store import PROVEN, Key, update

# By host: this run's nodes that wait for room in the budget, so that a free slot goes by the plan's order.
WAITING = Key[dict[str, tuple[str, Claim, ReleaseKey]]]("waiting", {})
PAUSED = Problem(
    "paused", "the rollout is paused", "it resumed", f"run `kubectl label namespace kube-system {PAUSE_LABEL}-`"
)


class Queue:
    def __init__(self, session: Session, work: Work, own: RunClaim, drain: Drain) -> None:
        self._session, self._store, self._work, self._own, self._drain = session, session.store, work, own, drain
        self._host, self._plan = work.progress.host, work.progress.plan
        self._release = (work.seen.cards.chip, self._plan.version)
        # A node that an earlier run left cordoned waits for nobody's turn, only for room.
        self._resuming = own.claim is not None
        self._awaited: list[str] | None = None
        self._claimed = False

    def wait(self) -> None:
        self._wanted = self._wanted_claim()
        if self._wanted.in_budget and not self._goes_last:
            entry = {self._host: (self._own.name, self._wanted, self._release)}
            update(self._store, WAITING, lambda waiting: waiting | entry)
        try:
            # A long queue is no failure while it moves, so each change of the nodes ahead starts the wait anew.
            while not self._claimed:
                self._work.waiter.until(
                    "a maintenance slot", self._try, self._work.seen.settings.slot_timeout, error=Pending
                )
        finally:
            if self._host in self._store.get(WAITING):
                update(
                    self._store, WAITING, lambda waiting: {key: waiting[key] for key in waiting if key != self._host}
                )

    @property
    def _goes_last(self) -> bool:
        """The controller keeps its slot until somebody reboots it."""
        return self._work.seen.is_controller and self._plan.reboots and self._session.fleet.forks > 1

    def _try(self) -> list[Problem]:
        obstacle = self._obstacle(fresh=False) or self._claim()
        if not obstacle:
            return []
        if not obstacle.awaited:
            raise Pending(obstacle.problem)
        moved, self._awaited = self._awaited not in (None, obstacle.awaited), obstacle.awaited
        return [] if moved else [obstacle.problem]

    def _claim(self) -> Obstacle | None:
        self._wanted = self._wanted_claim()
        with one_at_a_time(self._session, self._host) as still_held:
            if obstacle := self._obstacle(fresh=True):
                return obstacle
            if self._work.progress.node and not self._wanted.touched:
                # The wait for the budget's Lease may have been long.
                check_not_skipped(self._work.node())
            self._own.write(self._wanted)
            # If this run stalled, another may have counted without this node. Then we count again.
            self._claimed = still_held()
        if not (self._claimed or self._wanted.touched or self._wanted.withdrawn is not None):
            self._own.drop()
        return None

    def _wanted_claim(self) -> Claim:
        seen, earlier = self._work.seen, self._own.claim
        node = self._work.node() if self._work.progress.node else None
        touched, control_plane = bool(earlier and earlier.touched), bool(node and node.control_plane)
        if node and not touched:
            check_not_skipped(node)
        occupants = self._drain.survey(seen.facts.driver.holders)
        is_new = not earlier.in_budget if earlier else seen.driver.absent and not seen.vendor.had_driver(seen)
        return replace(
            earlier or Claim(self._release[0]),
            state=State.WORKING if touched else State.DRAINING,
            installs=self._plan.installs or bool(earlier and earlier.installs),
            in_budget=control_plane or not (is_new and occupants.idle and not seen.facts.containers),
            control_plane=control_plane,
            before=self._plan.before,
            guarded=[str(budget) for budget in self._drain.budgets_over(occupants.guarded)]
            if self._plan.reboots
            else [],
            failure="",
        )

    def _obstacle(self, fresh: bool) -> Obstacle | None:
        wanted, slots = self._wanted, read_slots(self._session, fresh)
        if not wanted.touched:
            check_may_start(self._session, self._release if wanted.installs else None)
            if slots.paused:
                return Obstacle(PAUSED, [PAUSE_LABEL])
        if not self._resuming and (first := self._others_first()):
            return Obstacle(Problem("no-slot", f"{listing(first)} goes first", "that done", "run again"), first)
        others = {name: claim for name, claim in slots.taken.items() if name != self._own.name}
        limits, proven = (
            Limits(self._session.fleet.budget, self._session.settings.max_parallel),
            self._store.get(PROVEN),
        )
        mine = slots.taken.get(self._own.name)
        if mine == DOWN and not wanted.touched:
            # It adds nothing to the nodes that are down, but may still run pods, so its drain waits for a slot.
            others = {name: claim for name, claim in others.items() if claim != DOWN}
        elif mine and mine.touched and mine.in_budget:
            # It is out of service already, and takes nothing more out.
            limits = replace(limits, budget=len(others) + 1)
        if wanted.in_budget and not self._resuming:
            others = with_those_ahead(
                others, ((name, claim, release in proven) for name, claim, release in self._ahead()), limits
            )
        if obstacle := budget.obstacle(wanted, others, limits, wanted.touched or self._release in proven):
            return obstacle
        down = control_plane_down(self._work.kube, self._own.name) if wanted.control_plane else []
        return Obstacle(down[0], ["the control plane"]) if down else None

    def _ahead(self) -> list[tuple[str, Claim, ReleaseKey]]:
        waiting, order = self._store.get(WAITING), self._session.fleet.order
        return [waiting[host] for host in takewhile(lambda host: host != self._host, order) if host in waiting]

    def _others_first(self) -> list[str]:
        fleet = self._session.fleet
        canary = fleet.canaries.get(self._release) if self._plan.installs else None
        hosts = fleet.order if self._goes_last else [canary] if canary else []
        return [host for host in hosts if host != self._host and self._session.progress(host).awaits_slot]
