"""Runs a program on the controller."""

import subprocess
from pathlib import Path

from ...module_utils.base.programs import tail
from .errors import ProvisionError

SECONDS = 4 * 3600


def call(*argv: str | Path, stdin: str = "") -> bytes:
    try:
        done = subprocess.run(argv, input=stdin.encode(), capture_output=True, timeout=SECONDS, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise ProvisionError(f"{argv[0]} did not run to its end on the controller: {error}") from error
    if done.returncode:
        raise ProvisionError(
            f"`{Path(argv[0]).name} {argv[1]}` failed: {tail(done.stderr.decode(errors='replace'), 3)}"
        )
    return done.stdout
