"""Runs the histories of consecutive seeds, and exits with 1 if a promise broke."""

import argparse
import gc
import sys
import time
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from itertools import batched
from multiprocessing import get_context

from .history import simulate

BATCH = 50
STORIES = 3


def run_batch(seeds):
    counts, broken, started = Counter(), [], time.process_time()
    for outcome in map(simulate, seeds):
        counts += outcome.counts
        if outcome.promise:
            broken.append((outcome.promise, outcome.seed))
        gc.collect(0)
    return counts, broken, time.process_time() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="the first seed")
    parser.add_argument("--histories", type=int, default=20_000)
    parser.add_argument("--processes", type=int, default=2)
    parser.add_argument("--whole", action="store_true", help="with one history: also show the runs' progress lines")
    options = parser.parse_args()
    if options.histories == 1:
        outcome = simulate(options.seed)
        print(outcome.story(options.whole))
        return 1 if outcome.promise else 0

    seeds = range(options.seed, options.seed + options.histories)
    counts, broken, seconds = Counter(), defaultdict(list), 0.0
    # A history's cycles all die at its end, so one collection then costs far less than many on the way.
    gc.freeze()
    gc.disable()
    with ProcessPoolExecutor(options.processes, get_context("fork")) as pool:
        for some_counts, some_broken, some_seconds in pool.map(run_batch, batched(seeds, BATCH, strict=False)):
            counts += some_counts
            seconds += some_seconds
            for promise, seed in some_broken:
                broken[promise].append(seed)
    for name, count in sorted(counts.items()):
        print(f"{count:9,}  {name}")
    for failing in list(broken.values())[:STORIES]:
        print(f"\n{simulate(failing[0]).story()}")
    print(f"\n{len(seeds):,} histories from seed {options.seed}, at {1000 * seconds / len(seeds):.0f} ms of CPU each.")
    for promise, failing in broken.items():
        print(f"Broken in {len(failing)}: {promise}. Seeds: {' '.join(map(str, failing[:12]))}")
    print("Replay one with: make simulate SEED=N HISTORIES=1" if broken else "Every promise held.")
    return 1 if broken else 0


sys.exit(main())
