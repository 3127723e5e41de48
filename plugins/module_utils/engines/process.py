"""What a running process says of itself: its program, flags, sockets and systemd unit."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import socket
import struct
from pathlib import Path

from ..base.files import read
from ..base.programs import run

SHELLS = ("sh", "bash", "dash")
# The flag of a listening socket in /proc/net/unix.
LISTENS = "00010000"


def flag_values(arguments: list[str], *names: str) -> list[str]:
    """As Go reads them: after one dash or two, with the value after = or in the next argument."""
    values = []
    for argument, following in zip(arguments, [*arguments[1:], ""]):
        name, equals, value = argument.partition("=")
        if name.startswith("-") and name.lstrip("-") in names:
            values.append(value if equals else following)
    return values


def socket_path(endpoint: str) -> str:
    """/var/run is a link, so one socket has several names."""
    return os.path.realpath(re.sub(r"^unix://", "", endpoint))


def _link(path: str) -> str:
    try:
        return os.readlink(path)
    except OSError:
        return ""


class Process:
    """One that has ended reads as empty."""

    def __init__(self, pid: str) -> None:
        self.pid, self.folder = pid, f"/proc/{pid}"
        self.name = read(f"{self.folder}/comm").strip()
        self.command, *self.arguments = read(f"{self.folder}/cmdline").rstrip("\0").split("\0")

    @property
    def parent(self) -> Process:
        return Process("".join(re.findall(r"^PPid:\s*(\d+)", read(f"{self.folder}/status"), re.MULTILINE)))

    @property
    def environment(self) -> dict[str, str]:
        pairs = (entry.partition("=") for entry in read(f"{self.folder}/environ").split("\0"))
        return {name: value for name, equals, value in pairs if equals}

    @property
    def is_the_hosts(self) -> bool:
        """Not a container's, as in Docker in Docker, and not a user's rootless one."""
        is_ours = re.search(rf"^Uid:\s*{os.geteuid()}\s", read(f"{self.folder}/status"), re.MULTILINE)
        return bool(is_ours) and _link(f"{self.folder}/ns/pid") == _link("/proc/self/ns/pid")

    @property
    def sees_our_files(self) -> bool:
        try:
            return Path(self.folder, "root").samefile("/")
        except OSError:
            return False

    @property
    def program(self) -> str:
        """The file that a restart would run. After a package's upgrade, that is the new one."""
        running = re.sub(r" \(deleted\)$", "", _link(f"{self.folder}/exe"))
        # k3s is one file under many names, and acts by the name that it is called by.
        named = Path(running).with_name(self.name) if running and self.name else None
        return str(named) if named and os.path.realpath(named) == running else running

    def beside(self, program: str) -> str:
        """A program that is shipped with this one, or else the bare name."""
        folders = [str(Path(self.program).parent), self.environment.get("PATH", "/")]
        return shutil.which(program, path=os.pathsep.join(folders)) or program

    def flag(self, *names: str) -> str:
        return "".join(flag_values(self.arguments, *names)[-1:])

    def path_flag(self, *names: str) -> str:
        value = self.flag(*names)
        return str(Path(_link(f"{self.folder}/cwd"), value)) if value else ""

    def open_files(self) -> list[str]:
        with contextlib.suppress(OSError):
            return [_link(f"{self.folder}/fd/{number}") for number in os.listdir(f"{self.folder}/fd")]
        return []

    def sockets(self) -> list[str]:
        """The paths that it listens on, also where systemd has opened them for it."""
        held = set(self.open_files())
        rows = (line.split(None, 7) for line in read(f"{self.folder}/net/unix").splitlines())
        paths = (row[7] for row in rows if len(row) == 8 and row[3] == LISTENS and f"socket:[{row[6]}]" in held)
        return sorted(socket_path(path) for path in paths if path.startswith("/"))

    def service(self) -> str:
        """The unit that runs this process, directly or by a script. Empty for one that was started by hand."""
        parent = self.parent
        wanted = [self.pid, *([parent.pid] if _is_script(parent) else [])]
        by_cgroup = re.findall(r"/([^/\n]+\.service)(?:/|$)", read(f"{self.folder}/cgroup"), re.MULTILINE)
        # A process can be moved out of its unit's cgroup, and then only the slower question finds it.
        for units in filter(None, (sorted(set(by_cgroup)), ["*.service"])):
            for block in run(["systemctl", "show", "--property=Id,MainPID", "--", *units]).text.split("\n\n"):
                unit = dict(re.findall(r"^(\w+)=(.*)$", block, re.MULTILINE))
                if unit.get("MainPID") in wanted:
                    return str(unit["Id"])
        return ""


def _is_script(process: Process) -> bool:
    return Path(process.command).name in SHELLS


def listener(endpoint: str) -> Process | None:
    """The process that has opened this socket."""
    with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(5)
        connection.connect(socket_path(endpoint))
        pid, _, _ = struct.unpack("3i", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
        return Process(str(pid))
    return None
