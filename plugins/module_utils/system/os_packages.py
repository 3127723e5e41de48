"""Rehearses and makes one transaction of OS packages, from the site's repositories or from a folder."""

from __future__ import annotations

import os
import re
import tempfile
from pathlib import Path

from ..base import transport
from ..base.errors import Json, NodeError
from ..base.programs import Output, run, tail, which
from . import package_folder

SECONDS = 600
MISSING = re.compile(
    r"Unable to locate package (\S+)|Package '(\S+)' has no installation candidate"
    r"|No match for argument: (\S+)|No package (\S+) available"
)
ABSENT_DEPENDENCY = re.compile(
    r"Depends: (\S+(?: \([^)]*\))?) but (?:it is not installable|\S+ is to be installed)"
    r"|nothing provides (.+?) needed by"
)
HELD_BACK = re.compile(r"Depends: (\S+)(?: \([^)]*\))? but it is not going to be installed")
KERNEL = re.compile(r"^(?:Inst (linux-image-\S+)| (kernel(?:-core)?) +(?:x86_64|aarch64) )", re.MULTILINE)
APT = ["apt-get", "--no-remove", "--no-install-recommends", "-o", "DPkg::Lock::Timeout=300"]


def manager() -> str:
    """By what is present, because Ansible's family for several of the vendors' systems is wrong or unknown."""
    if which("apt-get") and Path("/var/lib/dpkg/status").exists():
        return "apt"
    return next((name for name in ("dnf", "yum") if which(name)), "")


def _command(scratch: str, folder: Path | None) -> list[str]:
    """With a scratch folder, the manager's own caches and logs stay as they are."""
    authorities = os.environ.get("SSL_CERT_FILE")
    if manager() != "apt":
        options = [f"{name}={scratch}" for name in ("cachedir", "logdir") if scratch] + ["install_weak_deps=False"]
        options += [f"sslcacert={authorities}"] * bool(authorities)
        return [manager(), *(f"--setopt={option}" for option in options), *["--disablerepo=*"] * bool(folder)]
    options = [f"Acquire::https::CAInfo={authorities}"] * bool(authorities)
    if scratch:
        Path(scratch, "partial").mkdir()
        options += [f"Dir::State::Lists={scratch}", f"Dir::Cache={scratch}", "APT::Sandbox::User=root"]
    if folder:
        options += [f"Dir::Etc::SourceList={package_folder.index_debs(folder)}", "Dir::Etc::SourceParts=-"]
    return [*APT, *(word for option in options for word in ("-o", option))]


def _refresh(command: list[str]) -> list[str]:
    """The repositories that failed. The transaction may not need them."""
    said = run(["apt-get", *command[3:], "update"], SECONDS).text if manager() == "apt" else ""
    return [line for line in said.splitlines() if re.match(r"[WE]: Failed|E: ", line)][:3]


def _found(pattern: re.Pattern[str], output: Output) -> list[str]:
    return list(dict.fromkeys(match.group(match.lastindex or 0) for match in pattern.finditer(output.text)))


def rehearse(names: list[str], folder: Path | None = None) -> Json:
    """Which packages and dependencies cannot be had, which kernels would come with the rest, and any other failure."""
    with tempfile.TemporaryDirectory() as scratch:
        command = _command(scratch, folder)
        repository_errors = _refresh(command)

        def attempt(wanted: list[str]) -> Output:
            pretend = "--simulate" if manager() == "apt" else "--assumeno"
            return run([*command, pretend, "install", *wanted], SECONDS) if wanted else Output(0, "")

        if folder and manager() != "apt":
            rest, missing, dependencies = package_folder.choose_rpms(folder, names)
            output = attempt([] if dependencies else rest)
        else:
            output = attempt(names)
            missing = [name for name in names if name in _found(MISSING, output)]
            rest = [name for name in names if name not in missing]
            output = attempt(rest) if missing else output
            # apt names only the first layer of a broken chain, until the next is asked for too.
            while set(_found(HELD_BACK, output)) - set(rest):
                rest = list(dict.fromkeys(rest + _found(HELD_BACK, output)))
                output = attempt(rest)
            dependencies = _found(ABSENT_DEPENDENCY, output)
    resolved = output.code == 0 or "Operation aborted" in output.text or "Exiting on user command" in output.text
    return {
        "missing": missing,
        "dependencies": dependencies,
        "kernels": _found(KERNEL, output),
        "error": "" if resolved or dependencies else tail(output.text, 5),
        "repository_errors": repository_errors,
    }


def install(names: list[str], archive: Json, route: Json, timeout: int) -> None:
    with transport.through(route), package_folder.unpacked(archive) as folder, tempfile.TemporaryDirectory() as scratch:
        command = _command(scratch if folder else "", folder)
        _refresh(command)
        if manager() == "apt":
            command += ["-o", "Dpkg::Options::=--force-confdef", "-o", "Dpkg::Options::=--force-confold"]
        elif folder:
            files, missing, _unmet = package_folder.choose_rpms(folder, names)
            names = files + missing
        output = run([*command, "-y", "install", *names], timeout, {"DEBIAN_FRONTEND": "noninteractive"})
    if output.code:
        raise NodeError(f"{manager()} exited with {output.code}:\n{tail(output.text)}")
