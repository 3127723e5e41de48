"""Gives a container engine a new configuration safely."""

from __future__ import annotations

import hashlib
import os
import time
from pathlib import Path

from ..base.errors import Json, NodeError
from ..base.files import back_up, remove, replacing
from ..base.records import REBOOT_REQUEST, STATE_DIR, exclusive, load_state, mark_owned, save_state
from . import running
from .engine import Engine, failure_of


def digest(text: str | None) -> str:
    return hashlib.sha256((text or "").encode()).hexdigest()


def unfinished_edit() -> Json:
    """Release 0.2 named the engine only in the record of what is ours."""
    state = load_state("engine")
    return {"kind": load_state("owned").get("engine", {}).get("kind", ""), **state} if state else {}


def rehearse(kind: str, handler: Json, replaces: str, splices: list[Json]) -> str:
    """Why the engine would not take its file with these splices; empty if it would. It changes nothing."""
    engine = running.of_kind(kind)
    text = engine.text() or ""
    if digest(text) != replaces:
        return f"{engine.path} has changed since this run read it"
    return engine.refusal(spliced(text, splices), handler)


def spliced(text: str, splices: list[Json]) -> str:
    for splice in reversed(splices):
        text = text[: splice["start"]] + splice["text"] + text[splice["end"] :]
    return text


@exclusive()
def reconfigure(kind: str, edit: Json, timeout: int) -> None:
    _reconfigure(running.of_kind(kind), edit, timeout)


def _reconfigure(engine: Engine, edit: Json, timeout: int) -> None:
    """Validate, back up, write and restart; put the old file back unless the engine then starts a container."""
    path = Path(edit["path"]).resolve()
    old = path.read_bytes() if path.exists() else None
    if digest(old.decode() if old else None) != edit["replaces"]:
        raise NodeError(f"{path} changed while we were editing it, so it was left alone. Run again.")
    backup = _begin(engine, path, edit)
    owned = load_state("owned")
    failure = _remove(engine, path, edit, timeout) if edit["remove"] else _add(engine, path, edit, backup, timeout)
    if failure:
        if engine.remembers_default and not edit["remove"]:
            _write(path, edit["undone"].encode())
            _load(engine, timeout, absent=edit["handler"]["name"])
        _restore(path, backup)
        save_state("owned", owned)
        still = _load(engine, timeout)
        save_state("engine", {})
        outcome = f"it is still down: {still}" if still else "it runs again"
        log = f" See `journalctl -u {engine.service}`." if engine.service else ""
        raise NodeError(
            f"{engine.service or engine.kind} did not come back with the {edit['handler']['title']}: {failure}\n"
            f"The old {path} is restored, and {outcome}.{log}"
        )
    save_state("engine", {})


def _begin(engine: Engine, path: Path, edit: Json) -> str:
    """Returns the backup; empty if there was no file."""
    state = unfinished_edit()
    if state.get("kind") not in (None, "", engine.kind):
        raise NodeError(
            f"An edit of {state['kind']} has not finished, so {path} was left alone. "
            f"Make sure that {state['kind']} works, remove {STATE_DIR}/engine.json, and run again."
        )
    refusal = "" if edit["remove"] else engine.refusal(edit["preview"], edit["handler"])
    if refusal:
        raise NodeError(f"Nothing was written, as {refusal}")
    # An interrupted edit has already backed up the user's file; what is there now is ours.
    if not state:
        state = {"kind": engine.kind, "backup": back_up(path) if path.exists() else ""}
        save_state("engine", state)
    return str(state["backup"])


def _add(engine: Engine, path: Path, edit: Json, backup: str, timeout: int) -> str:
    earlier = load_state("owned").get("engine", {})
    # Once somebody else has edited the file, the first backup no longer holds all that is theirs.
    wrote = digest(edit["text"]) if earlier.get("wrote", edit["replaces"]) == edit["replaces"] else ""
    mark_owned("engine", {"kind": engine.kind, "backup": backup, **earlier, "wrote": wrote})
    _write(path, edit["text"].encode())
    failure = _load(engine, timeout, present=edit["handler"]["name"])
    if failure:
        return failure
    failure = failure_of(engine.start_empty_container(edit["handler"], timeout))
    return f"no container starts: {failure}" if failure else ""


def _remove(engine: Engine, path: Path, edit: Json, timeout: int) -> str:
    owned = load_state("owned")
    ours = owned.pop("engine")
    _write(path, edit["text"].encode())
    if ours["wrote"] == edit["replaces"]:
        # Nobody has touched it since, so it goes back to exactly what it was.
        if engine.remembers_default:
            _load(engine, timeout, absent=edit["handler"]["name"])
        _restore(path, ours["backup"])
    failure = _load(engine, timeout)
    if not failure:
        if engine.keeps_old_runtime and engine.containers():
            # The vendor's runtime can go only when they have.
            REBOOT_REQUEST.touch()
        save_state("owned", owned)
    return failure


def _restore(path: Path, backup: str) -> None:
    if not backup:
        remove(path)
    elif Path(backup).exists():
        _write(path, Path(backup).read_bytes())


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    before = path.stat() if path.exists() else None
    with replacing(path, before.st_mode & 0o777 if before else 0o644) as stream:
        stream.write(content)
    if before:
        os.chown(path, before.st_uid, before.st_gid)


def _load(engine: Engine, timeout: int, present: str = "", absent: str = "") -> str:
    """What is wrong once the engine has read its file again; empty when it works."""
    deadline = time.monotonic() + timeout
    failure = failure_of(engine.load(timeout))
    if failure:
        return failure
    while True:
        trouble = engine.trouble(present, absent)
        if not trouble or time.monotonic() > deadline:
            return trouble
        time.sleep(0.5)
