"""Decides, from what runs on the waiting nodes now, where new work should go and when the rollout may end."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from ..host.load import Load

# Room for the fleet's work to grow, and for cards that no job fits into.
HEADROOM = 1.15


def spanning_jobs(loads: Mapping[str, Load]) -> dict[str, list[str]]:
    """The jobs with pods on several of these nodes, each with its nodes."""
    nodes = defaultdict[str, dict[str, None]](dict)
    for node, load in loads.items():
        for holding in load.holdings:
            nodes[holding.job][node] = None
    return {job: list(names) for job, names in nodes.items() if job and len(names) > 1}


def groups(loads: Mapping[str, Load]) -> list[list[str]]:
    """The nodes that jobs tie together, and that so come free together. A node without such a job is its own group."""
    group_of = {node: [node] for node in loads}
    for first, *others in spanning_jobs(loads).values():
        for other in others:
            if (joined := group_of[other]) is not (group := group_of[first]):
                group += joined
                group_of.update(dict.fromkeys(joined, group))
    return list({id(group): group for group in group_of.values()}.values())


def last_in_line(
    loads: Mapping[str, Load], cards: Mapping[str, int], lacking: float, least_next: int, now: float
) -> set[str]:
    """The waiting nodes that are to take new work, so that all others can run dry.

    Those with the oldest jobs lose least by it. `lacking` is the number of cards that the fleet's work needs beside
    those of the nodes that do not wait.
    """
    chosen = set[str]()
    for group in sorted(groups(loads), key=lambda group: -max(loads[node].age(now) for node in group)):
        if lacking <= 0 or len(loads) - len(chosen) - len(group) < least_next:
            break
        chosen.update(group)
        lacking -= sum(cards[node] for node in group)
    return chosen


@dataclass(frozen=True)
class Closing:
    nodes: list[str]
    # Their free cards, in whole nodes.
    cost: float
    # None if they are open now.
    since: float | None


def within_budget(closings: Iterable[Closing], room: float) -> set[str]:
    """The cheapest are closed first. The oldest closings stay, as they grow dear just before their nodes fall idle."""
    closed = set[str]()
    for closing in sorted(closings, key=lambda item: (item.since is None, item.since or 0, item.cost)):
        if room > 0 and closing.cost <= room:
            closed.update(closing.nodes)
            room -= closing.cost
    return closed


def seconds_for(nodes: Iterable[tuple[float, float]], slots: int, first_slot_at: float = 0) -> float:
    """Each node is when it falls idle and what it takes, in seconds."""
    free_at = [first_slot_at] * slots
    for idle_at, seconds in sorted(nodes):
        heapq.heapreplace(free_at, max(free_at[0], idle_at) + seconds)
    return max(free_at)
