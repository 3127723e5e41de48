"""Runs a long change so that a dropped connection cannot stop it, and answers as soon as it is done."""

from __future__ import annotations

import json
import os
import time
import traceback
from collections.abc import Callable
from pathlib import Path

from .host import Json, NodeError, exclusive, remove, replacing

# /run is emptied by a reboot, as the jobs are.
RESULTS = Path("/run/npuops-jobs")
# No call is silent for longer, so that no firewall takes the connection for dead.
WAIT_SECONDS = 30


def run(job: str, work: Callable[[], Json]) -> Json:
    """Start the job of this name unless it has been, and wait a while. `running` says to ask again."""
    RESULTS.mkdir(mode=0o700, exist_ok=True)
    started, result = RESULTS / f"{job}.pid", RESULTS / f"{job}.json"
    if not started.exists():
        started.write_text(str(_start(work, result)))
    process, deadline = Path("/proc", started.read_text(), "fd/0"), time.monotonic() + WAIT_SECONDS
    while process.exists() and not result.exists():
        if time.monotonic() > deadline:
            return {"running": True}
        time.sleep(0.01)
    remove(started)
    if not result.exists():
        raise NodeError("The job ended without a result; it may have been killed. Run again, and it resumes.")
    answer: Json = json.loads(result.read_bytes())
    remove(result)
    if "error" in answer:
        raise NodeError(answer["error"])
    return answer


def _start(work: Callable[[], Json], result: Path) -> int:
    pid = os.fork()
    if pid:
        return pid
    try:
        os.setsid()
        for descriptor in range(3):
            os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
        try:
            with exclusive():
                answer = work()
        except (NodeError, OSError) as error:
            answer = {"error": str(error)}
        except Exception:  # Nobody else would ever see it.
            answer = {"error": traceback.format_exc()}
        with replacing(result, 0o600) as stream:
            stream.write(json.dumps(answer).encode())
    finally:
        os._exit(0)
