"""What the pods' scripts share. They run in the node's mount namespace, with the container's environment."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

HOST_STANDINS = Path("/opt/lab/host")
HARDWARE = Path("/etc/lab/hardware.json")
FAULTS = Path("/var/lib/lab/faults.json")
TERMINATION_LOG = 3

os.environ["PATH"] = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


def faults():
    return json.loads(FAULTS.read_text()) if FAULTS.exists() else {}


def chip():
    return json.loads(HARDWARE.read_text())["chip"]


def boot_id():
    return Path("/proc/sys/kernel/random/boot_id").read_text().strip()


def record(program, *args):
    with open("/var/lib/lab/calls.jsonl", "a") as calls:
        calls.write(json.dumps({"program": program, "args": args, "time": time.time()}) + "\n")


def run(*command, accept=(0,)):
    status = subprocess.run(command, stdin=subprocess.DEVNULL, check=False).returncode
    if status not in accept:
        sys.exit(f"[ERROR] {' '.join(map(str, command))} exited with {status}")


def has_version(tree, release):
    """Whether the driver or firmware in a folder belongs to an HDK release."""
    info = Path(tree, "version.info")
    lines = info.read_text().lower().split() if info.exists() else []
    return f"version={release.lower()}" in lines or f"package_version={release.lower()}" in lines
