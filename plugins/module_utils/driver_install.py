"""Takes a node's driver and firmware to a version, keeping the record that lets a later run finish or undo it."""

from __future__ import annotations

import time
from types import ModuleType

from . import ascend_install, cambricon_install, cambricon_state
from .host import Json, load_state, save_state, scratch_folder


def installer() -> ModuleType:
    return cambricon_install if cambricon_state.has_cards() else ascend_install


def remove(timeout: int) -> bool:
    removed = bool(installer().remove_driver(timeout))
    save_state("install", {})
    return removed


def install(request: Json) -> Json:
    """Bring each part to the version, in order. What is on record as done is skipped, so nothing is flashed twice."""
    vendor = installer()
    started = time.monotonic()
    deadline = started + request["timeout"]
    version, journal, history = request["version"], load_state("install"), load_state("driver")
    if not vendor.driver_version() and not journal:
        history = {}
    if request["replaces"]:
        history = {
            "flashed": request["replaces"]["version"],
            **history,
            "previous": {**request["replaces"], "replaced_by": version},
        }
    begun = journal.get("remaining", [])[:1]
    done = {
        "driver": vendor.driver_version().lower() == version and not request["repair"] and "driver" not in begun,
        "firmware": history.get("flashed") == version,
    }
    parts = [part for part in request["parts"] if not done[part]]
    with scratch_folder(request["work_dir"]) as folder:
        installers = vendor.installers(request["packages"], parts, folder) if parts else {}
        for index, part in enumerate(parts):
            history["ours"] = history.get("ours") or not request["repair"]
            # A flash that is cut short leaves the card with no known firmware.
            save_state("driver", {**history, "flashed": ""} if part == "firmware" else history)
            save_state("install", {"version": version, "remaining": parts[index:]})
            vendor.run_installer(part, installers[part], request, folder, deadline - time.monotonic())
            if part == "firmware":
                history["flashed"] = version
            if parts[: index + 1] == request["parts"] and not request["repair"]:
                history["seconds"] = round(time.monotonic() - started)
            save_state("driver", history)
    save_state("install", {})
    return {"changed": bool(parts), "installed": parts}
