"""Reads the ends of the logs that explain a failed install or a sick card."""

from __future__ import annotations

import glob
import os
import stat

from ..base.programs import run
from . import vendors

DKMS_LOGS = "/var/lib/dkms/*/*/build/make.log"
MOST_FILES = 40
COMMANDS = {"dmesg.txt": ["dmesg"], "dkms-status.txt": ["dkms", "status"]}


def collect(vendor: str, most_bytes: int) -> dict[str, str]:
    patterns = [DKMS_LOGS, *(vendors.load(vendor).log_files if vendor else ())]
    paths = [path for pattern in patterns for path in sorted(glob.glob(pattern))][:MOST_FILES]
    share = most_bytes // (len(paths) + len(COMMANDS))
    logs = {name: _whole_lines(run(argv).text, share) for name, argv in COMMANDS.items()}
    logs.update({path: _end_of(path, share) for path in paths})
    return logs


def _end_of(path: str, size: int) -> str:
    # A component's account owns its log folder, and must not get root to read another file through a link.
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError as error:
        return f"not read: {error.strerror}"
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        return "not read: it is no plain file"
    with open(descriptor, "rb") as stream:
        stream.seek(max(0, os.fstat(descriptor).st_size - size - 1))
        return _whole_lines(stream.read(size + 1).decode(errors="replace"), size, cut=stream.tell() > size + 1)


def _whole_lines(text: str, size: int, cut: bool = False) -> str:
    """Half a line could be a secret without the word that marks it as one."""
    return text[-size:].partition("\n")[2] if cut or len(text) > size else text
