"""Reads files, replaces them in one step, and says which folders root may trust."""

from __future__ import annotations

import contextlib
import errno
import hashlib
import os
import shutil
import stat
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from .errors import Json, NodeError


def read(path: Path | str) -> str:
    """A file's text; empty where the machine has no such file."""
    try:
        return Path(path).read_text(encoding="utf-8", errors="replace")
    except OSError:
        return ""


def read_assignments(path: Path | str) -> dict[str, str]:
    pairs = (line.partition("=") for line in read(path).splitlines() if not line.lstrip().startswith("#"))
    return {key.strip(): value.strip().strip("\"'") for key, equals, value in pairs if equals}


@contextlib.contextmanager
def replacing(path: Path, mode: int = 0o644) -> Iterator[IO[bytes]]:
    """Write a file that appears whole or not at all."""
    partial = path.with_name(f".{path.name}.partial")
    remove(partial)
    try:
        with partial.open("xb") as stream:
            os.fchmod(stream.fileno(), mode)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(path)
    finally:
        remove(partial)


def remove(path: Path) -> None:
    with contextlib.suppress(FileNotFoundError):
        path.unlink()


def text_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def remove_unedited(path: Path, sha256: str) -> None:
    """For a text file that we wrote with this hash."""
    if not path.is_symlink() and text_hash(read(path)) == sha256:
        remove(path)


def remove_folder(folder: Path) -> None:
    """With all that it holds. A mount cannot go, so it is emptied."""
    for path in folder.iterdir():
        if path.is_symlink() or not path.is_dir():
            path.unlink()
        elif path.name != "lost+found":
            remove_folder(path)
    remove_if_empty(folder)


def remove_if_empty(folder: Path) -> None:
    try:
        folder.rmdir()
    except OSError as error:
        # It holds something, is a mount or a link to one, or is gone.
        if error.errno not in (errno.ENOTEMPTY, errno.EBUSY, errno.ENOTDIR, errno.ENOENT):
            raise


def why_untrusted(path: Path) -> str:
    """Why somebody other than root could decide what this path holds; empty if nobody can."""
    try:
        info = path.lstat()
    except FileNotFoundError:
        return ""
    if stat.S_ISLNK(info.st_mode):
        return f"{path} is a link"
    if info.st_uid != os.geteuid():
        return f"{path} belongs to UID {info.st_uid}"
    if info.st_mode & (stat.S_IWGRP | stat.S_IWOTH):
        return f"{path} can be written by other users (mode {stat.S_IMODE(info.st_mode):o})"
    return ""


def make_trusted_folder(path: Path) -> None:
    path.mkdir(parents=True, exist_ok=True)
    reason = why_untrusted(path)
    if reason:
        raise NodeError(f"{reason}, so root must not run files from it. Remove it and run again.")


@contextlib.contextmanager
def scratch_folder(work_dir: str) -> Iterator[Path]:
    """An empty private folder. Callers hold the lock, so anything in it was left by a dead job."""
    make_trusted_folder(Path(work_dir))
    folder = Path(work_dir) / "npuops-scratch"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(mode=0o700)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def write_text(path: Path, text: str, check_mode: bool = False) -> list[Json]:
    """Returns the change as Ansible's --diff shows it; nothing if the file has this text already."""
    before = read(path)
    if before == text:
        return []
    if not check_mode:
        with replacing(path) as stream:
            stream.write(text.encode())
    return [diff_of(path, before, text)]


def diff_of(path: Path, before: str, after: str) -> Json:
    return {"before_header": str(path), "after_header": str(path), "before": before, "after": after}


def back_up(path: Path) -> str:
    backup = f"{path}.npuops-{time.strftime('%Y%m%dT%H%M%S')}.bak"
    shutil.copy2(path, backup)
    return backup
