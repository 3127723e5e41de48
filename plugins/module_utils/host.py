"""What every node-side step shares: our paths, small file helpers and one way to run a program."""

from __future__ import annotations

import contextlib
import fcntl
import json
import os
import shutil
import signal
import stat
import subprocess
import tempfile
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any, Dict, NamedTuple

Json = Dict[str, Any]

STATE_DIR = Path("/var/lib/npuops")
STATE_FORMAT = 1
# /run is emptied by a reboot, which is what answers the request.
REBOOT_REQUEST = Path("/run/npuops-reboot-required")
# sudo and non-login shells often lack the sbin folders.
SEARCH_PATH = os.pathsep.join(
    [os.environ.get("PATH", "/bin"), "/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin"]
)
NOT_FOUND = 127
TIMED_OUT = 124


class NodeError(Exception):
    """A step failed. The message names the cause and the fix."""


class Output(NamedTuple):
    code: int
    text: str


def which(program: str) -> str | None:
    return shutil.which(program, path=SEARCH_PATH)


def run(argv: Sequence[str], timeout: float = 60, env: dict[str, str] | None = None, stdin: str = "") -> Output:
    """Run a program in its own session, so that a time-out ends its children too."""
    environment = {**os.environ, "PATH": SEARCH_PATH, "LC_ALL": "C", **(env or {})}
    # A file, not a pipe: a daemon that an installer starts would keep a pipe open for ever.
    with tempfile.TemporaryFile() as log:
        try:
            process = subprocess.Popen(
                argv, stdin=subprocess.PIPE, stdout=log, stderr=log, env=environment, cwd="/", start_new_session=True
            )
        except OSError as error:
            return Output(NOT_FOUND, f"{argv[0]}: command not found ({error.strerror})")
        # Popen's own time-out polls, and is up to 50 ms late. A program stuck in a driver may outlive the signal.
        waiter = threading.Thread(target=process.communicate, args=[stdin.encode()], daemon=True)
        waiter.start()
        waiter.join(timeout)
        code = process.returncode
        if code is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            code = TIMED_OUT
        log.seek(0)
        return Output(code, log.read().decode(errors="replace"))


def read(path: Path | str) -> str:
    """A file's text; empty where the machine has no such file."""
    try:
        return Path(path).read_text(encoding="utf-8", errors="replace")
    except OSError:
        return ""


def read_assignments(path: Path | str) -> dict[str, str]:
    pairs = (line.partition("=") for line in read(path).splitlines() if not line.lstrip().startswith("#"))
    return {key.strip(): value.strip().strip("\"'") for key, equals, value in pairs if equals}


def tail(text: str, lines: int = 15) -> str:
    return "\n".join(text.strip().splitlines()[-lines:])


@contextlib.contextmanager
def replacing(path: Path, mode: int = 0o644) -> Iterator[IO[bytes]]:
    """Write a file that appears whole or not at all."""
    partial = path.with_name(f".{path.name}.partial")
    remove(partial)
    try:
        with partial.open("xb") as stream:
            os.fchmod(stream.fileno(), mode)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(path)
    finally:
        remove(partial)


def remove(path: Path) -> None:
    with contextlib.suppress(FileNotFoundError):
        path.unlink()


def load_state(name: str) -> Json:
    state: Json = json.loads(read(STATE_DIR / f"{name}.json") or "{}")
    if state.pop("format", STATE_FORMAT) != STATE_FORMAT:
        raise NodeError(f"{STATE_DIR}/{name}.json was written by a newer npuops.provision. Upgrade the collection.")
    return state


def save_state(name: str, state: Json) -> None:
    """Store a record, or remove it when it is empty."""
    path = STATE_DIR / f"{name}.json"
    if not state:
        remove(path)
        return
    with replacing(path) as stream:
        stream.write(json.dumps({"format": STATE_FORMAT, **state}, sort_keys=True).encode())


def claim(thing: str, details: object = True) -> None:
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


def why_untrusted(path: Path) -> str:
    """Why somebody other than root could decide what this path holds; empty if nobody can."""
    try:
        info = path.lstat()
    except FileNotFoundError:
        return ""
    if stat.S_ISLNK(info.st_mode):
        return f"{path} is a link"
    if info.st_uid != os.geteuid():
        return f"{path} belongs to UID {info.st_uid}"
    if info.st_mode & (stat.S_IWGRP | stat.S_IWOTH):
        return f"{path} can be written by other users (mode {stat.S_IMODE(info.st_mode):o})"
    return ""


def make_trusted_folder(path: Path) -> None:
    path.mkdir(parents=True, exist_ok=True)
    reason = why_untrusted(path)
    if reason:
        raise NodeError(f"{reason}, so root must not run files from it. Remove it and run again.")


@contextlib.contextmanager
def scratch_folder(work_dir: str) -> Iterator[Path]:
    """An empty private folder. Callers hold the lock, so anything in it was left by a dead job."""
    make_trusted_folder(Path(work_dir))
    folder = Path(work_dir) / "npuops-scratch"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(mode=0o700)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
