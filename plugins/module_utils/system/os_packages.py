"""Rehearses and makes one transaction of OS packages, from the site's repositories or from a folder."""

from __future__ import annotations

import os
import re
import tempfile
from pathlib import Path

from ..base import transport
from ..base.errors import Json
from ..base.programs import TIMED_OUT, Output, run, tail, which
from . import package_faults, package_folder
from .package_faults import OF_A_REPOSITORY, OF_THE_NODE, OF_THE_TRANSACTION, Fault, diagnose

SECONDS = 600
# Automatic updates hold the lock for a while. Preflight is less patient, as the whole fleet waits for it.
LOCK_SECONDS, REHEARSAL_LOCK_SECONDS = 300, 60
# On disk, as /tmp is often a small part of the memory.
SCRATCH = "/var/tmp"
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
HEADERS_REPLACED = re.compile(
    r"cannot install both kernel-devel|^(?:Upgrading|Updating|Downgrading).*:\n(?: .*\n)*? kernel-devel\s", re.MULTILINE
)
DOWNLOAD_SIZE = re.compile(r"(?:Need to get|Total download size:) ([\d.,]+) ([kMG]?)")
INSTALLED_SIZE = re.compile(r"(?:Installed size:|After this operation,(?=.* additional)) ([\d.,]+) ([kMG]?)")
MEGABYTES = {"": 1e-6, "k": 1e-3, "M": 1, "G": 1e3}
APT = ["apt-get", "--no-remove", "--no-install-recommends", "-o", f"DPkg::Lock::Timeout={LOCK_SECONDS}"]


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
        Path(scratch, "archives/partial").mkdir(parents=True)
        options += [f"Dir::State::Lists={scratch}", f"Dir::Cache={scratch}", "APT::Sandbox::User=root"]
        options += [f"Dir::Cache::Archives={scratch}/archives", f"Dir::Log::Planner={scratch}/planner.log"]
    if folder:
        options += [f"Dir::Etc::SourceList={package_folder.index_debs(folder)}", "Dir::Etc::SourceParts=-"]
    return [*APT, *(word for option in options for word in ("-o", option))]


def _refresh(command: list[str]) -> str:
    """What apt says of its repositories. The transaction may not need those that fail."""
    return run(["apt-get", *command[3:], "update"], SECONDS).text if manager() == "apt" else ""


def _found(pattern: re.Pattern[str], output: Output) -> list[str]:
    return list(dict.fromkeys(match.group(match.lastindex or 0) for match in pattern.finditer(output.text)))


def _unready(lock_seconds: float) -> Fault | None:
    return package_faults.await_lock(lock_seconds) or package_faults.interrupted_dpkg()


def _fault_of_the_node(said: str) -> Fault | None:
    # On a full disk, dnf blames the repository.
    folders = (SCRATCH, f"/var/cache/{manager()}", f"/var/lib/{manager()}")
    return package_faults.lack_of_space(dict.fromkeys(folders, 0)) or diagnose(said, OF_THE_NODE)


def _fault_of(output: Output, refreshed: str) -> Fault:
    said = f"{output.text}\n{refreshed}"
    # A repository that failed to refresh matters only if the transaction went without something.
    lacking = _found(MISSING, output) + _found(ABSENT_DEPENDENCY, output)
    known = (
        _fault_of_the_node(said)
        or diagnose(output.text, OF_THE_TRANSACTION)
        or diagnose(said if lacking else output.text, OF_A_REPOSITORY)
    )
    if known:
        return known
    if lacking:
        return Fault(f"no repository offers {', '.join(lacking)}", "add that to the node's repositories")
    ending = f"gave no answer in {SECONDS} s" if output.code == TIMED_OUT else f"exited with {output.code}"
    return Fault(f"{manager()} {ending}", f"repair {manager()}", tail(output.text, 5))


def _answer(fault: Fault | None) -> Json | None:
    return {"found": str(fault), "fix": fault.fix} if fault else None


def rehearse(names: list[str], folder: Path | None = None) -> Json:
    """Which packages and dependencies cannot be had, which kernels would come with the rest, and any other fault."""
    fault = _unready(REHEARSAL_LOCK_SECONDS) or _fault_of_the_node("")
    if fault:
        return {"fault": _answer(fault)}
    with tempfile.TemporaryDirectory(dir=SCRATCH) as scratch:
        command = _command(scratch, folder)
        refreshed = _refresh(command)
        output, rest, missing, dependencies = _resolve(command, names, folder)
        said = f"{refreshed}\n{output.text}"
        fault = _fault_of_the_node(said)
        if fault:
            return {"fault": _answer(fault)}
        if output.code and not re.search("Operation aborted|Exiting on user command", output.text):
            fault = _why_unresolved(output, refreshed, dependencies)
        elif "not fully installed or removed" in output.text:
            fault = package_faults.INTERRUPTED._replace(evidence=" ".join(run(["dpkg", "--audit"]).text.split())[-400:])
        elif rest and not (dependencies or _found(KERNEL, output)):
            fault = _download(command, rest)
        return {
            "missing": missing,
            "dependencies": [] if fault else dependencies,
            "kernels": _found(KERNEL, output),
            "replaces_headers": bool(HEADERS_REPLACED.search(output.text)),
            "fault": _answer(fault),
            "repository_fault": _answer(diagnose(said, OF_A_REPOSITORY)),
        }


def _resolve(
    command: list[str], names: list[str], folder: Path | None
) -> tuple[Output, list[str], list[str], list[str]]:
    """The manager's last answer, what it was asked for, and the names and the dependencies that it lacks."""

    def attempt(wanted: list[str]) -> Output:
        pretend = ["--simulate", "-y"] if manager() == "apt" else ["--assumeno"]
        return run([*command, *pretend, "install", *wanted], SECONDS) if wanted else Output(0, "")

    if folder and manager() != "apt":
        rest, missing, dependencies = package_folder.choose_rpms(folder, names)
        return attempt([] if dependencies else rest), rest, missing, dependencies
    output = attempt(names)
    if "Importing GPG key" in output.text:
        # dnf keeps the key of signed metadata in its cache, and ours is new.
        run([*command, "-y", "makecache"], SECONDS)
        output = attempt(names)
    missing = [name for name in names if name in _found(MISSING, output)]
    rest = [name for name in names if name not in missing]
    if missing:
        # dnf names a repository that it skips only in passing.
        skipped = diagnose(output.text, OF_A_REPOSITORY)
        output = attempt(rest)
        output = output._replace(text=f"{skipped.evidence}\n{output.text}") if skipped else output
    # apt names only the first layer of a broken chain, until the next is asked for too.
    while set(_found(HELD_BACK, output)) - set(rest):
        rest = list(dict.fromkeys(rest + _found(HELD_BACK, output)))
        output = attempt(rest)
    return output, rest, missing, _found(ABSENT_DEPENDENCY, output)


def _why_unresolved(output: Output, refreshed: str, dependencies: list[str]) -> Fault | None:
    """None if it is only that these dependencies cannot be had."""
    if not dependencies or diagnose(output.text, OF_THE_TRANSACTION):
        return _fault_of(output, refreshed)
    # To apt, a package that is held at an old version looks like one that has no newer.
    on_hold = run(["apt-mark", "showhold"]).text.split() if manager() == "apt" else []
    held = [name for name in dependencies if name.split()[0] in on_hold]
    return package_faults.HELD._replace(evidence=f"{', '.join(held)} is needed") if held else None


def _download(command: list[str], names: list[str]) -> Fault | None:
    """An index can list a file that is gone or not signed, and only a download shows that."""
    # dnf must import no key yet, so one that it lacks is left for the install to judge.
    only = ["--downloadonly", "--setopt=*.gpgkey=file:///dev/null"]
    if manager() == "apt":
        only = ["--download-only", "-o", "Debug::NoLocking=true"]
    output = run([*command, *only, "-y", "install", *names], SECONDS)
    if "is not signed" in output.text or (output.code and "GPG check FAILED" not in output.text):
        return _fault_of(output, "")
    sizes = {f"/var/cache/{manager()}": DOWNLOAD_SIZE.search(output.text), "/usr": INSTALLED_SIZE.search(output.text)}
    return package_faults.lack_of_space(
        {path: float(size[1].replace(",", "")) * MEGABYTES[size[2]] if size else 0 for path, size in sizes.items()}
    )


def install(names: list[str], archive: Json, route: Json, timeout: int) -> None:
    """`timeout` bounds the wait for the lock. Nothing ends the transaction, as that would leave it half done."""
    doing = f"install {', '.join(names)}"
    fault = _unready(min(timeout, LOCK_SECONDS))
    if fault:
        raise fault.error(doing)
    with transport.through(route), package_folder.unpacked(archive) as folder, tempfile.TemporaryDirectory() as scratch:
        command = _command(scratch if folder else "", folder)
        refreshed = _refresh(command)
        if manager() == "apt":
            command += ["-o", "Dpkg::Options::=--force-confdef", "-o", "Dpkg::Options::=--force-confold"]
        elif folder:
            files, missing, _unmet = package_folder.choose_rpms(folder, names)
            names = files + missing
        output = run([*command, "-y", "install", *names], None, {"DEBIAN_FRONTEND": "noninteractive"})
    if output.code:
        raise _fault_of(output, refreshed).error(doing)


def run_on_database(argv: list[str], doing: str, environment: dict[str, str] | None = None) -> Output:
    """For dpkg and rpm, which do not wait for the lock. Only a fault of the node is raised."""
    fault = package_faults.await_lock(LOCK_SECONDS)
    if not fault:
        output = run(argv, None, environment)
        fault = diagnose(output.text, OF_THE_NODE) if output.code else None
    if fault:
        raise fault.error(doing)
    return output
