"""Steers new work to the nodes that are done, and closes those that would never fall idle."""

from contextlib import suppress
from functools import partial

from ..core.errors import Pending
from ..kube.client import Kube, KubeError
from ..kube.nodes import NODES, Node, update_node
from ..kube.steering import Steering, steering_patch
from ..planner import schedule
from ..planner.schedule import Closing
from . import lookout
from .board import CLOSING_SECONDS, Entry
from .situation import Situation, loads_of

# For this long, and at most a tenth of the wait, the run sees whether nodes fall idle by themselves.
PATIENCE_SECONDS = 300
RETRY_SECONDS = 10


def steer(situation: Situation) -> None:
    board, wanted = situation.board, _wanted(situation)
    # The last word of a run must get through. Until then, a later decision tries again.
    kube = situation.session.cluster.kube.once() if board.entries else situation.session.cluster.kube
    changes = [(entry, wanted.get(entry.node, Steering.OPEN)) for entry in board.waiting if entry.node]
    try:
        while board.to_reopen:
            _write(situation, kube, board.to_reopen[-1], Steering.OPEN)
            board.to_reopen.pop()
        # Nodes are opened before others are closed, so that the budget holds in between.
        for entry, steering in sorted(changes, key=lambda change: change[1] is Steering.CLOSED):
            set_steering(situation, kube, entry, steering)
    except KubeError as error:
        situation.look_again_at(situation.now + RETRY_SECONDS)
        if not board.entries:
            situation.session.waiter.say(f"some Nodes keep our taints until the next run: {error}")


def set_steering(situation: Situation, kube: Kube, entry: Entry, steering: Steering) -> None:
    if steering is not entry.steering:
        # The answer may be lost.
        entry.steering = None
        _write(situation, kube, entry.node, steering)
        entry.steering, entry.closed_at = steering, situation.now if steering is Steering.CLOSED else None


def _write(situation: Situation, kube: Kube, name: str, steering: Steering) -> None:
    patch = partial(steering_patch, steering=steering, run=lookout.taint_value(situation.session))
    # A Node that has gone has no taints.
    if item := kube.get(f"{NODES}/{name}"):
        with suppress(Pending):
            update_node(kube, Node.of(item), patch, current=True)


def _wanted(situation: Situation) -> dict[str, Steering]:
    """By Node."""
    entries = {entry.node: entry for entry in situation.in_line if entry.node in situation.states}
    cleared = {entry.node: Steering.CLOSED for entry in situation.board.waiting if entry.is_cleared}
    if not situation.is_known:
        return cleared
    cards = {name: state.cards for name, state in situation.states.items()}
    elsewhere = sum(count for name, count in cards.items() if name not in entries)
    lacking = schedule.HEADROOM * situation.session.rollout.get(lookout.DEMAND) - elsewhere
    budget = situation.session.fleet.budget
    later = schedule.last_in_line(loads_of(entries.values()), cards, lacking, budget, situation.now)
    steered = {name: Steering.LATER if name in later else Steering.NEXT for name in entries}
    return steered | dict.fromkeys(_to_close(situation, entries), Steering.CLOSED) | cleared


def _to_close(situation: Situation, entries: dict[str, Entry]) -> set[str]:
    """A closed node's free cards stand idle, so they count against the budget."""
    if situation.is_over or situation.is_paused:
        return set()
    held = {name: entry for name, entry in entries.items() if situation.is_held(entry) and not entry.is_cleared}
    # A node that could go now has the first call on a slot.
    ahead = [
        name for name, entry in entries.items() if name not in held and entry.outlook and entry.outlook.claim.in_budget
    ]
    by_others = [name for name, state in situation.states.items() if state.is_closed and name not in entries]
    taken = situation.slots_taken()
    room = float(situation.session.fleet.budget - len({*taken, *ahead}))
    room -= sum(_free_share(situation, name) for name in by_others if name not in taken)
    closings = [
        Closing(group, sum(_free_share(situation, name) for name in group), held[group[0]].closed_at)
        for group in schedule.groups(loads_of(held.values()))
        if any(_would_be_closed(situation, held[name]) for name in group)
    ]
    # One that has fallen idle while it was closed is about to be cordoned.
    about_to_go = [name for name in ahead if entries[name].steering is Steering.CLOSED]
    still_fit = about_to_go[: max(0, situation.session.fleet.budget - len(taken))]
    return schedule.within_budget(closings, room) | set(still_fit)


def _would_be_closed(situation: Situation, entry: Entry) -> bool:
    board, start = situation.board, situation.start_of(entry)
    # No card stands idle for long outside the window.
    if start is None or situation.is_before(start - CLOSING_SECONDS):
        return False
    first = board.started + min(PATIENCE_SECONDS, (board.deadline - board.started) / 10)
    is_first_closing = not situation.is_before(first) and situation.is_before(first + CLOSING_SECONDS)
    return is_first_closing or situation.is_before(entry.closed_until)


def _free_share(situation: Situation, name: str) -> float:
    cards, load = situation.states[name].cards, situation.loads.get(name)
    return max(0, 1 - (load.cards if load else 0) / cards) if cards else 0
