"""The same work by both tools, turn and turn about: account, transfer, driver and firmware."""

import platform
import shutil
from collections import defaultdict

from tests.lab import network
from tests.lab.paths import STATE
from tests.lab.process import call

from . import nodes
from .peer import Peer
from .timing import ROUNDS, playbook, ratio, timed

SIZES = (8, 32)
PAIRS = {
    "fresh": ("peer_fresh", "fresh"),
    "rerun": ("peer_rerun", "rerun"),
    "rerun_nocopy": ("peer_rerun_nocopy", "rerun"),
}
SLOW_LINK = "tbf rate 100mbit burst 256kb latency 100ms"
UNMIRROR = (
    "systemctl disable --now npuops-mirror; dpkg --purge nginx; rm -rf /var/lib/npuops-mirror /etc/npuops-mirror.conf"
)


def prepare(size, *others, unpacks=False):
    lab, fleet = nodes.start(size, *others)
    folder, rows = nodes.large_release(unpacks)
    files = [folder / row["package"] for row in rows]
    for path in files:
        shutil.copy(path, lab.packages_dir)
    return lab, fleet, Peer(lab, fleet, files), nodes.HOSTS_ONLY | {"npu_releases": rows}


def _at(size, unpacks=False):
    lab, fleet, peer, variables = prepare(size, unpacks=unpacks)
    times = defaultdict(list)
    # Short runs vary most.
    for _ in range(ROUNDS + 2 if size == SIZES[0] else ROUNDS):
        nodes.wipe(fleet)
        times["peer_fresh"].append(peer.run(f"{size} nodes, peer, fresh"))
        nodes.check_installed(fleet)
        times["peer_rerun"].append(peer.run(f"{size} nodes, peer, rerun"))
        times["peer_rerun_nocopy"].append(peer.run(f"{size} nodes, peer, rerun without its copy", "npu"))
        nodes.wipe(fleet)
        for name in ("fresh", "rerun"):
            times[name].append(timed(lab, f"{size} nodes, ours, {name}", playbook("site.yml", **variables)))
        nodes.check_installed(fleet)
    return times


def measure():
    seconds = {size: _at(size) for size in SIZES}
    by_size = {
        key: {size: ratio(*map(times.get, pair)) for size, times in seconds.items()} for key, pair in PAIRS.items()
    }
    return {
        "ratios": {key: min(found.values()) for key, found in by_size.items()},
        "by_size": by_size,
        "seconds": seconds,
    }


def measure_unpacking():
    """The installers' own work takes the same cores from both tools, so these are not among the ratios."""
    times = _at(SIZES[0], unpacks=True)
    return {"by_work": {key: ratio(*map(times.get, pair)) for key, pair in PAIRS.items()}, "seconds": times}


def measure_slow_link():
    lab, fleet, peer, variables = prepare(SIZES[0], "cpu")
    variables |= {"npu_bundle": STATE / "bundle"}
    wishes = {"npu_download_chips": "910b", "npu_download_archs": platform.machine()}
    timed(lab, "building the bundle, which is not counted", playbook("download.yml", **variables, **wishes))
    variables |= {"npu_mirror_host": "cpu"}
    # The bridge's own queue holds only what the controller sends; what it forwards between nodes passes by.
    call(*network.inside("tc", "qdisc", "add", "dev", "lab", "root", *SLOW_LINK.split()))
    times = defaultdict(list)
    for _ in range(ROUNDS):
        nodes.wipe(fleet)
        times["peer"].append(peer.run("slow link, peer"))
        nodes.check_installed(fleet)
        nodes.wipe(fleet)
        lab.node("cpu").sh(UNMIRROR, check=False)
        for name in ("mirror", "site"):
            times[name].append(timed(lab, f"slow link, ours, {name}.yml", playbook(f"{name}.yml", **variables)))
        times["ours"].append(round(times["mirror"][-1] + times["site"][-1], 2))
        nodes.check_installed(fleet)
    return {"ratios": {"fresh_slow_link": ratio(times["peer"], times["ours"])}, "seconds": times}
