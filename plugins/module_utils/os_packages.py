"""Asks the package manager what it would do, without changing its caches or logs."""

from __future__ import annotations

import re
import tempfile
from pathlib import Path

from .host import Json, Output, run, tail, which

SECONDS = 600
MISSING = re.compile(
    r"Unable to locate package (\S+)|Package '(\S+)' has no installation candidate"
    r"|No match for argument: (\S+)|No package (\S+) available"
)
KERNEL = re.compile(r"^(?:Inst (linux-image-\S+)| (kernel(?:-core)?) +(?:x86_64|aarch64) )", re.MULTILINE)


def manager() -> str:
    """By what is present, because Ansible's family for several Ascend systems is wrong or unknown."""
    if which("apt-get") and Path("/var/lib/dpkg/status").exists():
        return "apt"
    return next((name for name in ("dnf", "yum") if which(name)), "")


def rehearse(names: list[str]) -> Json:
    """Which packages cannot be had, which kernels would come with the rest, and any other failure."""
    with tempfile.TemporaryDirectory() as scratch:
        if manager() == "apt":
            Path(scratch, "partial").mkdir()
            apt = ["apt-get", "-o", f"Dir::State::Lists={scratch}", "-o", f"Dir::Cache={scratch}"]
            refresh = run([*apt, "-o", "APT::Sandbox::User=root", "update"], SECONDS).text
            command = [*apt, "--simulate", "--no-remove", "--no-install-recommends", "install"]
        else:
            refresh = ""
            folders = [f"--setopt={name}={scratch}" for name in ("cachedir", "logdir")]
            command = [manager(), *folders, "--setopt=install_weak_deps=False", "--assumeno", "install"]
        output = run([*command, *names], SECONDS)
        reported = {"".join(groups) for groups in MISSING.findall(output.text)}
        missing = [name for name in names if name in reported]
        rest = [name for name in names if name not in missing]
        if missing:
            output = run([*command, *rest], SECONDS) if rest else Output(0, "")
    resolved = output.code == 0 or "Operation aborted" in output.text or "Exiting on user command" in output.text
    return {
        "missing": missing,
        "kernels": ["".join(groups) for groups in KERNEL.findall(output.text)],
        "error": "" if resolved else tail(output.text, 5),
        "repository_errors": [line for line in refresh.splitlines() if re.match(r"[WE]: Failed|E: ", line)][:3],
    }
