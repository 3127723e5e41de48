"""Sets up the folders and the small files that a driver needs. Each function returns its changes for --diff."""

from __future__ import annotations

import os
import re
from pathlib import Path

from ..base.errors import Json, NodeError
from ..base.files import back_up, diff_of, replacing, write_text


def set_up_paths(paths: list[Json]) -> list[Json]:
    """Each has a `path`, a `mode`, and the `state` directory, touch, or file for one that must exist."""
    changes = []
    for item in paths:
        path = Path(item["path"])
        before = f"mode {path.stat().st_mode & 0o7777:04o}\n" if path.exists() else ""
        if item["state"] == "directory":
            path.mkdir(parents=True, exist_ok=True)
        elif item["state"] == "touch":
            path.touch()
        os.chown(path, 0, 0)
        path.chmod(int(item["mode"], 8))
        changes.append(diff_of(path, before, f"mode {item['mode']}\n"))
    return changes


def write_file(path: str, content: str) -> list[Json]:
    return write_text(Path(path), content)


def set_main_option(path: str, old_line: str, line: str) -> list[Json]:
    """In dnf's or yum's file. Only that line is shown, as another may hold a proxy's password."""
    file = Path(path).resolve()
    content, old, new = file.read_bytes(), re.escape(old_line.encode()), line.encode()
    if old_line:
        edited = re.sub(rb"(?m)^" + old + rb"$", lambda _: new, content, count=1)
    else:
        edited = re.sub(rb"(?m)^\[main\].*$", lambda section: section.group() + b"\n" + new, content, count=1)
    if edited == content:
        raise NodeError(f"{path} has no [main] section, or has changed since it was read. Check it, and run again.")
    back_up(file)
    with replacing(file, file.stat().st_mode & 0o777) as stream:
        stream.write(edited)
    return [diff_of(file, old_line and old_line + "\n", line + "\n")]
