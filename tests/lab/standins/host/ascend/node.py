"""What the lab tells a stand-in (hardware, faults), and what a stand-in tells the lab (calls)."""

import json
import time
from pathlib import Path

STATE = Path("/var/lib/lab")
FILES = Path(__file__).parent.parent / "files"


def hardware():
    return json.loads(Path("/etc/lab/hardware.json").read_text())


def fault(name):
    path = STATE / "faults.json"
    return json.loads(path.read_text()).get(name) if path.exists() else None


def record(program, args, **details):
    with (STATE / "calls.jsonl").open("a") as calls:
        calls.write(json.dumps({"program": program, "args": args, "time": time.time(), **details}) + "\n")


def write(path, text, executable=False):
    """Replace a file. Its mode, and that of new folders, follows the caller's umask."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    path.touch(0o777 if executable else 0o666)
    path.write_text(text)


def write_command(path, module, *args):
    """Install a script that starts one of this package's modules."""
    write(path, f'#!/bin/sh\nexec /opt/lab/host/run {" ".join([module, *args])} "$@"\n', executable=True)
