"""Removes the lab. It trusts only the kernel's own lists, so it also clears up after a crash."""

import contextlib
import os
import shutil
import signal
from pathlib import Path

from .network import NAMESPACES
from .paths import RUN, STATE, STATE_HOME
from .podman import CGROUP
from .process import call, wait_for

CGROUPS = Path("/sys/fs/cgroup")


def down():
    wait_for("the lab's processes to end", lambda: not _kill_processes(), timeout=30, interval=0.05)
    wait_for("the lab's cgroups to empty", _remove_cgroups, timeout=30, interval=0.05)
    for mount in reversed(_mounts()):
        call("umount", "--lazy", mount)
    for folder in (STATE.resolve(), STATE_HOME, RUN):
        if folder.exists():
            shutil.rmtree(folder)


def _mounts():
    points = [line.split()[4] for line in Path("/proc/self/mountinfo").read_text().splitlines()]
    return [point for point in points if point.startswith(f"{RUN}/")]


def _kill_processes():
    """Kill what is in the lab's network namespaces; a node's pods end with its init. Return how many there were."""
    namespaces = [path.stat() for path in NAMESPACES.glob("*")]
    spared = set(_own_lineage())
    killed = 0
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(FileNotFoundError, PermissionError, ProcessLookupError):
            network = (process / "ns/net").stat()
            if int(process.name) not in spared and any(os.path.samestat(network, ours) for ours in namespaces):
                os.kill(int(process.name), signal.SIGKILL)
                killed += 1
    return killed


def _own_lineage():
    pid = os.getpid()
    while pid:
        yield pid
        pid = int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])


def _remove_cgroups():
    # One tree under cgroup v2, one for each controller under v1.
    roots = [root / CGROUP for root in (CGROUPS, *CGROUPS.iterdir())]
    for root in roots:
        for folder, _, _ in os.walk(root, topdown=False):
            with contextlib.suppress(OSError):  # Busy until its last process has gone.
                os.rmdir(folder)
    return not any(root.exists() for root in roots)
