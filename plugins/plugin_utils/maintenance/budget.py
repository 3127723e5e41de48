"""Decides whether a node may start its maintenance now, given the nodes that are in theirs."""

from __future__ import annotations

from dataclasses import dataclass

from ..model import Json, Problem, listing


@dataclass(frozen=True)
class Claim:
    """A node's place in maintenance. It is stored on the Node, so it outlives the run that made it."""

    node: str
    chip: str
    # It gets a driver release, which a canary tries first.
    installs: bool = False
    # False for a new node that runs nothing.
    in_budget: bool = True
    control_plane: bool = False
    # We cordoned it, so we may uncordon it.
    cordoned: bool = False
    # Disruptive work has begun, so it stays cordoned until it verifies.
    touched: bool = False
    failure: str = ""
    # The labels and rule entries that we took off to move the vendors' pods away; None while we have not.
    withdrawn: Json | None = None


@dataclass(frozen=True)
class Limits:
    budget: int
    parallel: int


@dataclass(frozen=True)
class Obstacle:
    problem: Problem
    # The nodes whose finishing would make room; none if waiting is pointless.
    awaited: list[str]


def budget_of(max_unavailable: str, fleet_size: int) -> int:
    if max_unavailable.endswith("%"):
        return max(1, fleet_size * int(max_unavailable[:-1]) // 100)
    return int(max_unavailable)


def obstacle(me: Claim, others: list[Claim], limits: Limits, proven: bool) -> Obstacle | None:
    """`proven` says that this node's release already works on another node with its chip."""
    working = [claim for claim in others if not claim.failure]
    canaries = [claim for claim in working if claim.installs and claim.chip == me.chip]
    rules = [
        (me.installs and not proven, canaries, 1, f"the canary for {me.chip}", ""),
        (me.control_plane, [claim for claim in others if claim.control_plane], 1, "the control plane's one slot", ""),
        (
            me.in_budget,
            [claim for claim in others if claim.in_budget],
            limits.budget,
            "the disruption budget",
            "npu_max_unavailable",
        ),
        (
            not me.in_budget,
            [claim for claim in working if not claim.in_budget],
            limits.parallel,
            "every slot for new nodes",
            "npu_max_parallel",
        ),
    ]
    found = []
    for applies, holders, room, name, variable in rules:
        if applies and len(holders) >= room:
            failed = [claim for claim in holders if claim.failure]
            names = listing(claim.node + (f" ({claim.failure[:60]})" if claim.failure else "") for claim in holders)
            fix = "let those nodes finish, or repair them and run again" + (
                f", or raise {variable}" if variable else ""
            )
            awaited = [] if len(failed) >= room else [claim.node for claim in holders if not claim.failure]
            found.append(Obstacle(Problem("no-slot", f"{name} is taken by {names}", "a free slot", fix), awaited))
    return min(found, key=lambda item: bool(item.awaited), default=None)


def with_those_ahead(claims: list[Claim], ahead: list[tuple[Claim, bool]], limits: Limits) -> list[Claim]:
    """Count in each waiting node that could start now. One that cannot holds up nobody behind it."""
    claims = list(claims)
    for waiting, proven in ahead:
        if all(claim.node != waiting.node for claim in claims) and not obstacle(waiting, claims, limits, proven):
            claims.append(waiting)
    return claims
