"""The one way to run a program."""

from __future__ import annotations

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
import threading
from collections.abc import Sequence
from typing import NamedTuple

# sudo and non-login shells often lack the sbin folders.
SEARCH_PATH = os.pathsep.join(
    [os.environ.get("PATH", "/bin"), "/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin"]
)
NOT_FOUND = 127
TIMED_OUT = 124


class Output(NamedTuple):
    code: int
    text: str


def which(program: str) -> str | None:
    return shutil.which(program, path=SEARCH_PATH)


def run(argv: Sequence[str], timeout: float | None = 60, env: dict[str, str] | None = None, stdin: str = "") -> Output:
    """Run a program in its own session, so that a time-out ends its children too. With no timeout, nothing ends it."""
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


def covering(path: str, substitute: str, argv: Sequence[str]) -> list[str]:
    """A command that sees `substitute` in the place of `path`. No other process does."""
    script = 'mount -n --make-rprivate / && mount -n --bind "$1" "$2" && shift 2 && exec "$@"'
    return ["unshare", "--mount", "sh", "-c", script, "sh", substitute, path, *argv]


def ask(argv: Sequence[str], timeout: float = 60) -> Output:
    """For an answer that is parsed. The text is the standard output, or after a failure the standard error."""
    with tempfile.NamedTemporaryFile() as errors:
        output = run(["sh", "-c", 'exec "$@" 2>"$0"', errors.name, *argv], timeout)
        return Output(output.code, errors.read().decode(errors="replace")) if output.code else output


def tail(text: str, lines: int = 15) -> str:
    return "\n".join(text.strip().splitlines()[-lines:])
