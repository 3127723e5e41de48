"""The state folder: faults in, calls out, and the packages that violet pushed."""

import json
import time
from pathlib import Path

PUBLISHING_SECONDS = 3


class State:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.faults = {}

    def reload_faults(self):
        path = self.folder / "faults.json"
        self.faults = json.loads(path.read_text()) if path.exists() else {}

    def record(self, program, *args):
        with (self.folder / "calls.jsonl").open("a") as calls:
            calls.write(json.dumps({"program": program, "args": args, "time": time.time()}) + "\n")

    def published(self, kind):
        """The pushed packages of a kind that the platform has had time to publish."""
        paths = sorted(self.folder.glob(f"pushed/{kind}-*.json"))
        return [json.loads(p.read_text()) for p in paths if time.time() - p.stat().st_mtime > PUBLISHING_SECONDS]
