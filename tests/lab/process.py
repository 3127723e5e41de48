"""Running programs, and waiting for them."""

import shlex
import subprocess
import time

from .paths import ROOT, STATE


class LabError(RuntimeError):
    pass


def call(*command, stdin=None, check=True, **options):
    """Run a program and return its output. A failure shows what the program said."""
    command = [str(word) for word in command]
    result = subprocess.run(command, input=stdin or "", capture_output=True, text=True, **options)
    if check and result.returncode:
        raise LabError(f"{shlex.join(command)} exited with {result.returncode}:\n{result.stdout}{result.stderr}")
    return result.stdout


def daemon(name, command, env=None):
    """Start a program that outlives this one and logs to the state folder."""
    with (STATE / "logs" / f"{name}.log").open("w") as log:
        command = ["setsid", "--fork", *map(str, command)]
        subprocess.run(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, cwd=ROOT, env=env, check=True)


def wait_for(what, condition, timeout=120, interval=0.2):
    deadline = time.monotonic() + timeout
    while not condition():
        if time.monotonic() > deadline:
            raise LabError(f"Waited {timeout} s for {what}. The logs are in {STATE / 'logs'} and the nodes' journals.")
        time.sleep(interval)
