"""Our sliding window against lockstep batches of the same role."""

import itertools
import random
from collections import defaultdict

from . import nodes
from .timing import ROUNDS, playbook, ratio, timed

SIZE, BUDGET = 8, 2
INSTALL_SECONDS = [10 + 50 * number / (SIZE - 1) for number in range(SIZE)]
OLD, NEW = "25.2.0", "25.5.0"


def ideal(seconds):
    """The canary alone, then the best split of the others between the two slots, with no overhead at all."""
    canary, *rest = seconds
    shares = (sum(part) for size in range(len(rest)) for part in itertools.combinations(rest, size))
    return round(canary + min(max(share, sum(rest) - share) for share in shares), 2)


def measure():
    lab, fleet = nodes.start(SIZE)
    timed(lab, "installing, which is not counted", playbook("site.yml", **nodes.HOSTS_ONLY, npu_driver_version=OLD))
    variables = nodes.HOSTS_ONLY | {"npu_max_unavailable": BUDGET, "npu_accept_irreversible": True}
    times = defaultdict(list)
    for seed in range(ROUNDS):
        # Each round has another order, as the order decides how much lockstep loses.
        seconds = random.Random(seed).sample(INSTALL_SECONDS, SIZE)
        for node, total in zip(fleet, seconds, strict=True):
            node.set_faults(firmware_live=True, install_seconds=total / 2)
        times["ideal"].append(ideal(seconds))
        # Lockstep goes first, so each node has its time on record, as it has after any install of ours.
        for name, path, version in (
            ("lockstep", "benchmarks/playbooks/lockstep.yml", NEW),
            ("ours", "upgrade.yml", OLD),
        ):
            times[name].append(timed(lab, f"rollout, {name}", playbook(path, **variables, npu_driver_version=version)))
            nodes.check_installed(fleet, version)
    over = [round(ours / best - 1, 3) for ours, best in zip(times["ours"], times["ideal"], strict=True)]
    return {"ratios": {"rollout": ratio(times["lockstep"], times["ours"])}, "over_ideal": over, "seconds": times}
