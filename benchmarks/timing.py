"""Times one run as a user starts it: a new process, and no SSH connection left from an earlier one."""

import json
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from tests.lab.paths import ROOT, RUN, STATE, write

ROUNDS = 3


def timed(lab, title, command, env=None, cwd=ROOT, watch=None):
    """`watch` is called with the process's id while it runs."""
    sockets = Path(tempfile.mkdtemp(dir=RUN))
    with (STATE / "logs/last-run.log").open("w") as log:
        started = time.monotonic()
        process = lab.popen(
            list(map(str, command)), {"ANSIBLE_SSH_CONTROL_PATH_DIR": sockets, **(env or {})}, cwd, stdout=log
        )
        while watch and process.poll() is None:
            watch(process.pid)
            time.sleep(0.5)
        process.wait()
        seconds = round(time.monotonic() - started, 2)
    for socket in sockets.iterdir():
        subprocess.run(["ssh", "-O", "exit", "-S", socket, "node"], capture_output=True, check=False)
    shutil.rmtree(sockets)
    if process.returncode:
        raise RuntimeError(f"{title} failed:\n{Path(log.name).read_text()[-4000:]}")
    print(f"{title}: {seconds} s", flush=True)
    return seconds


def playbook(name, *options, **variables):
    answers = write(Path(tempfile.mkdtemp(dir=STATE), "answers.json"), json.dumps(variables, default=str))
    return ["ansible-playbook", name, *options, "-e", f"@{answers}"]


def ratio(baseline, ours):
    return round(statistics.median(baseline) / statistics.median(ours), 2)
