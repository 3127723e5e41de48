"""Kills upgrade.yml with SIGKILL at seeded random points, and checks that each rerun finishes the job."""

import argparse
import contextlib
import io
import json
import os
import random
import signal
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests import evidence
from tests.lab.api import Lab
from tests.playbooks import ROOT, Player
from tests.watcher import Watcher

VERSIONS = ("25.3.rc1", "25.5.0")
NODES = ("a910", "duo")
REPORT = ROOT / "build/campaign.json"


def descendants(pid):
    with contextlib.suppress(OSError):
        children = [
            int(child) for path in Path(f"/proc/{pid}/task").glob("*/children") for child in path.read_text().split()
        ]
        return [*children, *(later for child in children for later in descendants(child))]
    return []


def kill(process, with_workers):
    """Alone, as the kernel does when memory runs out, or with its workers, as when its container ends."""
    for pid in [process.pid, *(descendants(process.pid) if with_workers else [])]:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    process.wait()


def phase(lab, nodes):
    labels = (evidence.kube_node(lab, node)["metadata"]["labels"] for node in nodes)
    return next(filter(None, (item.get("npuops.provision/maintenance") for item in labels)), "no node in maintenance")


def one_round(lab, play, nodes, version, delay, with_workers):
    before = [(evidence.flashes(node), evidence.reboots(node)) for node in nodes]
    process = play.start("upgrade.yml", stdout=subprocess.DEVNULL, npu_driver_version=version)
    time.sleep(delay)
    killed = process.poll() is None
    kill(process, with_workers)
    outcome = {"delay": round(delay, 1), "killed": killed, "with_workers": with_workers, "phase": phase(lab, nodes)}
    # A rerun that finds a node in mid-reboot reports it as unreachable, as it should.
    time.sleep(1)
    for node in nodes:
        evidence.eventually(
            lambda node=node: (
                lab.run(["ansible", node.name, "-m", "raw", "-a", "test ! -e /run/nologin"]).returncode == 0
            )
        )
    play("upgrade.yml", npu_driver_version=version)
    for node, (flashes, reboots) in zip(nodes, before, strict=True):
        assert f"Version: {version}" in evidence.npu_smi(node)
        assert not evidence.is_cordoned(lab, node)
        assert (evidence.flashes(node), evidence.reboots(node)) == (flashes + 1, reboots + 1)
    return outcome


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=30)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    chance, rounds = random.Random(options.seed), []
    lab = Lab.up(nodes=("cpu", *NODES))
    nodes = [lab.node(name) for name in NODES]
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        play = Player(lab, Path(folder))
        play("site.yml", npu_driver_owner="host", npu_driver_version=VERSIONS[1])
        evidence.deploy(lab, "web", evidence.pod_spec(nodeSelector={"workerselector": "dls-worker-node"}), 2, 1)
        span = play("upgrade.yml", npu_driver_version=VERSIONS[0]).seconds
        with Watcher(lab, "web") as watcher:
            while sum(item["killed"] for item in rounds) < options.kills:
                version = VERSIONS[(len(rounds) + 1) % 2]
                rounds.append(one_round(lab, play, nodes, version, chance.uniform(0, span), chance.random() < 0.5))
                os.write(1, f"{len(rounds)}: {rounds[-1]}\n".encode())
    assert (watcher.most_cordoned, watcher.fewest_ready >= 1) == (1, True)
    phases = Counter(item["phase"] for item in rounds if item["killed"])
    REPORT.write_text(
        json.dumps(
            {"seed": options.seed, "undisturbed_seconds": round(span, 1), "phases": phases, "rounds": rounds}, indent=1
        )
    )
    print(f"{options.kills} kills, and every rerun converged. By phase: {dict(phases)}")
    lab.down()


if __name__ == "__main__":
    main()
