"""What the driver's and the firmware's installers share: flags, log lines, prompts, the lock and slowness."""

import fcntl
import json
import os
import sys
import time
from pathlib import Path

from . import node

LOG = Path("/var/log/ascend_seclog/ascend_install.log")
OPERATION_LOG = LOG.with_name("operation.log")
LOCK = Path("/run/lab/ascend-installer.lock")
COLOURS = {"ERROR": 31, "WARNING": 33}
INSTALL_TYPES = {"--full", "--run", "--devel", "--docker", "--debug"}


class InstallError(Exception):
    """Each argument is one error line; the installer exits 1."""


def numbered(number, description):
    return InstallError(f"ERR_NO:0x{number:04x};ERR_DES:{description}")


def parse_flags(args, known):
    """Return the action and {flag: value}. In `known`, a flag that takes a value ends with "="."""
    flags = {}
    for arg in args:
        flag, equals, value = arg.partition("=")
        if flag + equals not in known | {"--nox11"} or (equals and not value):
            raise numbered(4, f"Unrecognized parameters: {arg}")
        flags[flag] = value
    flags.pop("--nox11", None)
    actions = flags.keys() & (INSTALL_TYPES | {"--upgrade", "--uninstall", "--check", "--version"})
    if len(actions) != 1:
        raise numbered(4, "Give exactly one installation type or operation.")
    (action,) = actions
    companions = {
        "--check": set(),
        "--version": set(),
        "--uninstall": {"--force"},
        "--upgrade": {"--quiet", "--force"},
        "--debug": flags.keys() - {"--quiet"},
    }
    if rejected := flags.keys() - companions.get(action, flags.keys()) - {action}:
        raise numbered(4, f"{action} cannot be used with {' '.join(sorted(rejected))}")
    return action, flags


class Installer:
    def __init__(self, component):
        self.component = component

    def say(self, message, level="INFO", colour=None):
        prefix = f"[{self.component}] [{time.strftime('%F %T')}] [{level}]"
        colour = colour or COLOURS.get(level)
        print(f"{prefix}\033[{colour}m{message}\033[0m" if colour else prefix + message)
        self.log(prefix + message)

    def succeed(self, message):
        self.say(message, colour=32)

    def log(self, line, path=LOG):
        if os.geteuid() == 0:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("a") as log:
                log.write(line + "\n")

    def confirm(self, question):
        """Never gives up, not even at the end of input; "n" exits 0."""
        while True:
            self.say(f"{question} Do you want to continue? [y/n]")
            answer = sys.stdin.readline().strip()
            if answer == "y":
                return
            if answer == "n":
                self.say("Stop installation!")
                sys.exit(0)
            time.sleep(1)

    def take_time(self):
        time.sleep(float(node.fault("install_seconds") or 0))
        while node.fault("installer_hangs") in (True, self.component.lower()):
            time.sleep(1)

    def run(self, operation):
        """Call operation under the lock, between the opening and closing lines. Return the exit code."""
        self.say(f"Start time: {time.strftime('%F %T')}")
        self.say(f"LogFile: {LOG}")
        self.say(f"OperationLogFile: {OPERATION_LOG}")
        try:
            if os.geteuid() != 0:
                raise numbered(0x93, "Permission denied, run as root.")
            with LOCK.open("w") as lock:
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    raise numbered(0x94, "Another installer is running.") from None
                code = operation()
        except InstallError as error:
            for line in error.args:
                self.say(line, "ERROR")
            code = 1
        self.log(
            f"{self.component} root {time.strftime('%F %T')} {'failed' if code == 1 else 'success'}", OPERATION_LOG
        )
        self.say(f"End time: {time.strftime('%F %T')}")
        return code

    def run_package(self, args, known_flags, install, uninstall):
        """The entry point of a .run file, whose unpacked archive is the working directory."""
        package = json.loads(Path("package.json").read_text())
        if os.geteuid() == 0 and not {"--check", "--version"} & set(args):
            node.record(self.component.lower(), args, version=package["version"])

        def operation():
            action, flags = parse_flags(args, known_flags)
            if action == "--version":
                print(package["version"])
            if action in ("--check", "--version"):
                return 0
            return uninstall(flags) if action == "--uninstall" else install(package, action, flags)

        return self.run(operation)
