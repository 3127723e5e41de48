"""The files through which tests talk to the stand-ins."""

import json


def read_lines(path):
    """The records of a JSON Lines file, less a last line that is still being written."""
    return [json.loads(line) for line in path.read_text().split("\n")[:-1]] if path.exists() else []


def write_faults(folder, faults):
    """Replace the faults in one step, as their readers are running."""
    draft = folder / "faults.json.new"
    draft.write_text(json.dumps(faults))
    draft.replace(folder / "faults.json")
