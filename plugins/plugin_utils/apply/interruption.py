"""Interrupts a job that spans nodes, if the user lets it go: on all its nodes at once, and once only."""

from ..kube.client import KubeError
from ..kube.pods import evict_pod
from ..kube.steering import Steering
from ..planner import schedule
from . import notice
from .board import SPARED_JOBS, Entry
from .situation import Situation, loads_of
from .steering import set_steering

RETRY_SECONDS = 30
# For its pods to stop, even if the wait is nearly over.
STOP_SECONDS = 600


def give_notices(situation: Situation) -> None:
    notices = {}
    for entry in (entry for entry in situation.in_line if entry.notice):
        for holding in (item for item in entry.load.holdings if item.may_go):
            known = situation.board.notices.get(holding.uid)
            try:
                if known is None or not notice.is_valid(known, entry.notice, situation.now):
                    known = notice.give(situation.session.cluster.kube.once(), holding, entry.notice, situation.now)
                notices[holding.uid] = known
            except KubeError:
                situation.look_again_at(situation.now + RETRY_SECONDS)
    situation.board.notices = notices


def interrupt(situation: Situation) -> None:
    """Call it once the idle nodes have had their turns."""
    board = situation.board
    try:
        if not situation.is_before(board.evict_at):
            if not board.to_evict and (group := _next_group(situation)):
                _clear(situation, group)
            _evict(situation)
    except KubeError as error:
        situation.session.waiter.say(f"a job cannot be interrupted now: {error}")
        # Ever less often, as a PodDisruptionBudget may refuse for days.
        board.evict_at = situation.now + max(RETRY_SECONDS, situation.now - board.started)
        situation.look_again_at(board.evict_at)


def spare(situation: Situation) -> None:
    """Before any turn is given, as a drain would evict only its own node's pods."""
    store, jobs = situation.session.rollout, frozenset({*situation.spanning_jobs, *situation.board.interrupted_jobs})
    # The last tries take their nodes out of the line, but not out from under the job.
    if any(entry.is_last_try for entry in situation.board.entries.values()) or not situation.in_line:
        jobs |= store.get(SPARED_JOBS)
    store.put(SPARED_JOBS, jobs)


def _next_group(situation: Situation) -> list[Entry]:
    entries = {entry.node: entry for entry in situation.in_line}
    can_be_evicted = [
        [entries[name] for name in group]
        for group in schedule.groups(loads_of(entries.values()))
        if len(group) > 1 and all(_can_be_cleared(situation, entries[name]) for name in group)
    ]
    if not (can_be_evicted and situation.is_known) or situation.is_paused:
        return []
    # The job needs nodes that are done to go to, and its own should stand empty no longer than they must.
    others_go_first = situation.claims_at_work() or any(
        entry.is_cleared or not situation.is_held(entry) for entry in entries.values() if not entry.goes_last
    )
    has_slot = len(situation.slots_taken()) < situation.session.fleet.budget
    return min(can_be_evicted, key=len) if has_slot and not others_go_first else []


def _can_be_cleared(situation: Situation, entry: Entry) -> bool:
    state = situation.states.get(entry.node)
    is_ready = state and not (state.is_claimed or situation.has_changed(entry) or situation.is_before(entry.retry_at))
    return bool(is_ready and situation.fits_window(entry)) and all(
        situation.may_evict(entry, item) for item in entry.load.holdings
    )


def _clear(situation: Situation, group: list[Entry]) -> None:
    board, kube = situation.board, situation.session.cluster.kube
    pods = [item for entry in group for item in entry.load.holdings if item.job in situation.spanning_jobs]
    for pod in pods:
        evict_pod(kube, pod.namespace, pod.name, pod.uid, dry_run=True)
    # Otherwise the job would start again on them, and have to be interrupted once more.
    for entry in group:
        set_steering(situation, kube, entry, Steering.CLOSED)
    for entry in group:
        entry.is_cleared = True
    board.to_evict = pods
    board.interrupted_jobs |= (jobs := {pod.job for pod in pods})
    board.stopping_until = situation.now + STOP_SECONDS
    situation.session.waiter.say(f"interrupting {', '.join(sorted(jobs))}, on all its nodes")


def _evict(situation: Situation) -> None:
    pods = situation.board.to_evict
    while pods:
        evict_pod(situation.session.cluster.kube, pods[-1].namespace, pods[-1].name, pods[-1].uid)
        pods.pop()
