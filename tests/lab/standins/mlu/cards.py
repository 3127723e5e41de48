"""The loaded driver's memory, and how it shows in /proc and /dev."""

import json
import shutil
import time
from pathlib import Path

HARDWARE = json.loads(Path("/etc/lab/hardware.json").read_text())
MEMORY = Path("/run/lab/mlu.json")
PROC = Path("/proc/driver/cambricon")
CAPS = Path("/dev/cambricon-caps")
BOARD, MEMORY_MB = {"mlu370": ("MLU370-X8", 20638), "mlu590": ("MLU590-M9", 81920)}[HARDWARE["chip"]]
PROFILES = {"19": "2m.16gb"}


def record(program, *args):
    with open("/var/lib/lab/calls.jsonl", "a") as calls:
        calls.write(json.dumps({"program": program, "args": args, "time": time.time()}) + "\n")


def load():
    return json.loads(MEMORY.read_text()) if MEMORY.exists() else None


def is_held():
    for link in Path("/proc").glob("[0-9]*/fd/*"):
        try:
            if str(link.readlink()).startswith("/dev/cambricon"):
                return True
        except OSError:
            continue
    return False


def show(state):
    MEMORY.write_text(json.dumps(state))
    shutil.rmtree(CAPS, ignore_errors=True)
    CAPS.mkdir()
    Path("/dev/cambricon_ctl").touch()
    for index, (slot, card) in enumerate(zip(HARDWARE["cards"], state["cards"], strict=True)):
        folder = PROC / "mlus" / slot["bus_id"]
        folder.mkdir(parents=True, exist_ok=True)
        fields = {
            "Device name": BOARD,
            "Device inode path": f"/dev/cambricon_dev{index}",
            "Driver Version": f"v{state['version']}",
            "MCU Version": "v1.1.6",
        }
        (folder / "information").write_text("".join(f"{key}: {value}\n" for key, value in fields.items()))
        (folder / "smlu").write_text(f"smlu_support:1 smlu_enable:{int(card['smlu'])}\n")
        Path(f"/dev/cambricon_dev{index}").touch()
        for instance in card["instances"]:
            (CAPS / f"cap_dev{index}_mi{instance}").touch()


def unload():
    for folder in (PROC, CAPS):
        shutil.rmtree(folder, ignore_errors=True)
    for path in (MEMORY, *Path("/dev").glob("cambricon_*")):
        path.unlink(missing_ok=True)
