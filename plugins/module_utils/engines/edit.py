"""Gives a container engine a new configuration safely."""

from __future__ import annotations

import hashlib
import os
import re
import tempfile
import time
from pathlib import Path

from ..base.errors import Json, NodeError
from ..base.files import back_up, read, replacing
from ..base.programs import run, tail
from ..base.records import REBOOT_REQUEST, STATE_DIR, exclusive, load_state, mark_owned, save_state
from ..system import machine
from . import running
from .running import running_containers


def digest(text: str | None) -> str:
    return hashlib.sha256((text or "").encode()).hexdigest()


def unfinished_edit() -> Json:
    """Release 0.2 named the engine only in the record of what is ours."""
    state = load_state("engine")
    return {"kind": load_state("owned").get("engine", {}).get("kind", ""), **state} if state else {}


@exclusive()
def reconfigure(kind: str, edit: Json, timeout: int) -> None:
    _reconfigure(running.observe(machine.processes())[kind], edit, timeout)


def _reconfigure(engine: Json, edit: Json, timeout: int) -> None:
    """Validate, back up, write and restart; put the old file back if the engine does not return."""
    path = Path(edit["path"]).resolve()
    old = path.read_bytes() if path.exists() else None
    if digest(old.decode() if old else None) != edit["replaces"]:
        raise NodeError(f"{path} changed while we were editing it, so it was left alone. Run again.")
    if not edit["remove"]:
        _validate(engine, edit["preview"], edit["handler"])
    # An interrupted edit has already backed up the user's file; what is there now is ours.
    state = unfinished_edit()
    if state.get("kind") not in (None, "", engine["kind"]):
        raise NodeError(
            f"An edit of {state['kind']} has not finished, so {path} was left alone. "
            f"Make sure that {state['kind']} works, remove {STATE_DIR}/engine.json, and run again."
        )
    if not state:
        state = {"kind": engine["kind"], "backup": back_up(path) if old is not None else ""}
        save_state("engine", state)
    owned = load_state("owned")
    if not edit["remove"]:
        earlier = owned.get("engine", {})
        # Once somebody else has edited the file, the first backup no longer holds all that is theirs.
        wrote = digest(edit["text"]) if earlier.get("wrote", edit["replaces"]) == edit["replaces"] else ""
        mark_owned("engine", {"kind": engine["kind"], "backup": state["backup"], **earlier, "wrote": wrote})
    _write(path, edit["text"].encode())
    if edit["remove"] and owned["engine"]["wrote"] == edit["replaces"]:
        # Nobody has touched it since, so it goes back to exactly what it was.
        if engine["kind"] == "docker":
            # Docker forgets its default runtime only on a file that names another.
            _restart(engine, timeout)
        _restore(path, owned["engine"]["backup"])
    failure = _restart(engine, timeout, expected_handler="" if edit["remove"] else edit["handler"])
    if failure:
        _restore(path, state["backup"])
        save_state("owned", owned)
        still = _restart(engine, timeout)
        save_state("engine", {})
        outcome = f"it is still down: {still}" if still else "it runs again"
        raise NodeError(
            f"{engine['service']} did not come back with the {edit['title']}: {failure}\n"
            f"The old {path} is restored, and {outcome}. See `journalctl -u {engine['service']}`."
        )
    if edit["remove"]:
        if engine["kind"] != "docker" and running_containers(engine):
            # Their shims still call the vendor's runtime, which can go only when they have.
            REBOOT_REQUEST.touch()
        save_state("owned", {key: value for key, value in owned.items() if key != "engine"})
    save_state("engine", {})


def _restore(path: Path, backup: str) -> None:
    if not backup:
        path.unlink()
    elif Path(backup).exists():
        _write(path, Path(backup).read_bytes())


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    before = path.stat() if path.exists() else None
    with replacing(path, before.st_mode & 0o777 if before else 0o644) as stream:
        stream.write(content)
    if before:
        os.chown(path, before.st_uid, before.st_gid)


def _validate(engine: Json, preview: str, handler: str) -> None:
    if engine["kind"] == "docker":
        return
    # Beside the real file, so that relative imports resolve as they will.
    folder = Path(engine["path"]).parent
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=folder, prefix=".npuops-") as trial:
        trial.write(preview.encode())
        trial.flush()
        output = run([engine["program"], "--config", trial.name, "config", "dump"])
    if not output.code and handler not in output.text:
        raise NodeError(
            f"A file that {engine['path']} imports overrides its runtimes. Add the handler {handler} there."
        )
    if output.code:
        raise NodeError(f"containerd rejects the edited configuration, so nothing was written: {tail(output.text, 3)}")


def _restart(engine: Json, timeout: int, expected_handler: str = "") -> str:
    """What is wrong after the restart; empty when the engine works."""
    deadline = time.monotonic() + timeout
    run(["systemctl", "reset-failed", engine["service"]])
    # Docker takes new runtimes on a reload, which stops no container.
    verb = "reload-or-restart" if engine["kind"] == "docker" else "restart"
    restart = run(["systemctl", verb, engine["service"]], timeout)
    if restart.code:
        return tail(restart.text, 3) or f"no answer from systemctl within {timeout} s"
    while True:
        trouble = _trouble(engine, expected_handler)
        if not trouble or time.monotonic() > deadline:
            return trouble
        time.sleep(0.5)


def _trouble(engine: Json, handler: str) -> str:
    if engine["kind"] == "docker":
        output = run(["docker", "info", "--format", "{{json .Runtimes}}"], 20)
        if output.code == 0 and handler and f'"{handler}"' not in output.text:
            return f"`docker info` lists no runtime named {handler}"
    else:
        output = run([*engine["client"], "plugins", "ls"], 20)
        if output.code == 0 and re.search(r"^\S*(\.cri\.\S*\s|\s+cri\s).*\berror\b", output.text, re.MULTILINE):
            return "its CRI plugin failed to load"
        if output.code == 0 and handler and handler not in read(engine["path"]):
            return f"{engine['path']}, which it loaded, has no handler named {handler}"
    return tail(output.text, 3) or "no answer" if output.code else ""
