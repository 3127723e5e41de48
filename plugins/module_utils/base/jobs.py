"""Runs a long change so that a dropped connection cannot stop it, and answers as soon as it is done."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Callable
from pathlib import Path

from .errors import Json
from .files import replacing

# /run is emptied by a reboot, as the jobs are.
RESULTS = Path("/run/npuops-jobs")


def start_or_await(job: str, work: Callable[[], Json], seconds: float) -> Json:
    """Start the job of this name unless it has been, and wait a while. `running` says to ask again."""
    RESULTS.mkdir(mode=0o700, exist_ok=True)
    started, result = RESULTS / f"{job}.pid", RESULTS / f"{job}.json"
    if not started.exists():
        started.write_text(str(_start(work, result)))
    process, deadline = Path("/proc", started.read_text(), "fd/0"), time.monotonic() + seconds
    while process.exists() and not result.exists():
        if time.monotonic() > deadline:
            return {"running": True}
        time.sleep(0.01)
    if not result.exists():
        message = "The job ended without a result; it may have been killed. Run again, and it resumes."
        return {"error": message, "code": "unfinished"}
    # The result stays until the next boot, so that a lost answer can be asked for again.
    return dict(json.loads(result.read_bytes()))


def has_started(job: str) -> bool:
    return (RESULTS / f"{job}.pid").exists()


def forget(job: str) -> None:
    for path in RESULTS.glob(f"{job}.*"):
        path.unlink()


def _start(work: Callable[[], Json], result: Path) -> int:
    pid = os.fork()
    if pid:
        return pid
    try:
        os.setsid()
        for descriptor in range(3):
            os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
        answer = work()
        with replacing(result, 0o600) as stream:
            stream.write(json.dumps(answer).encode())
    finally:
        os._exit(0)
