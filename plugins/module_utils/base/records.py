"""What we store on a node, and the lock that lets one change run at a time."""

from __future__ import annotations

import contextlib
import fcntl
import json
import os
from collections.abc import Iterator
from pathlib import Path

from .errors import Json, NodeError
from .files import read, remove, replacing

STATE_DIR = Path("/var/lib/npuops")
STATE_FORMAT = 1
# /run is emptied by a reboot, which is what answers the request.
REBOOT_REQUEST = Path("/run/npuops-reboot-required")


def load_state(name: str) -> Json:
    path = STATE_DIR / f"{name}.json"
    try:
        state: Json = {**json.loads(read(path) or "{}")}
    except (ValueError, TypeError) as error:
        message = f"{path} is damaged ({error}). Restore it from a backup, or remove it, and run again."
        raise NodeError(message, "damaged-record") from error
    if state.pop("format", STATE_FORMAT) != STATE_FORMAT:
        raise NodeError(f"{path} was written by a newer npuops.provision. Upgrade the collection.", "damaged-record")
    return state


def save_state(name: str, state: Json) -> None:
    """Store a record, or remove it when it is empty."""
    path = STATE_DIR / f"{name}.json"
    if not state:
        remove(path)
        return
    with replacing(path) as stream:
        stream.write(json.dumps({"format": STATE_FORMAT, **state}, sort_keys=True).encode())


def mark_owned(thing: str, details: object = True) -> None:
    """Note that we installed or edited something, so that uninstalling removes nothing else."""
    save_state("owned", {**load_state("owned"), thing: details})


@contextlib.contextmanager
def exclusive() -> Iterator[None]:
    """One change at a time on a node: a rerun waits for the job that a dropped connection left running."""
    os.umask(0o022)
    STATE_DIR.mkdir(parents=True, exist_ok=True)
    with (STATE_DIR / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def change_is_running() -> bool:
    try:
        with (STATE_DIR / "lock").open() as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except FileNotFoundError:
        return False
    except BlockingIOError:
        return True
    return False
