"""Where the lab keeps things."""

import fcntl
import hashlib
import os
import shutil
from pathlib import Path

LAB = Path(__file__).resolve().parent
ROOT = LAB.parents[1]
STANDINS = LAB / "standins"
CACHE = ROOT / "build/lab/cache"
# Labs with different names run side by side.
NAME = os.environ.get("LAB_NAME", "npu-lab")
# Short, for unix sockets, and the same for every checkout, so that any of them can remove the lab.
RUN = Path("/run", NAME)
# While a lab is up, STATE links to STATE_HOME of the checkout that started it.
STATE = RUN / "state"
STATE_HOME = ROOT / "build/lab/state" / NAME


def cached(name, recipe, build):
    """Return the folder that build(folder) fills, once for each recipe: a list of files, folders and values."""
    digest = hashlib.sha256()
    for part in recipe:
        if not isinstance(part, Path):
            digest.update(repr(part).encode())
            continue
        for file in sorted([part, *part.rglob("*")]):
            if file.is_file() and "__pycache__" not in file.parts:
                digest.update(bytes(file.relative_to(part.parent)) + file.read_bytes())
    folder = CACHE / name / digest.hexdigest()[:12]
    done = folder.with_suffix(".done")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_suffix(".lock").open("w") as lock:
        # Another lab may be building the same thing.
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not done.exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            build(folder)
            done.touch()
    return folder


def write(path, text, mode=0o644):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(mode)
    return path
