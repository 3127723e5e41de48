"""Reads what Cambricon's driver shows of itself. The controller interprets the raw text."""

from __future__ import annotations

import re
import stat
from pathlib import Path

from ..base.errors import Json
from ..base.files import read
from ..base.programs import run
from ..system import os_packages

CARDS = Path("/proc/driver/cambricon/mlus")
CNMON = Path("/usr/bin/cnmon")
MODULES = ("cambricon?drv.ko*",)
PACKAGES = ("cambricon-mlu-driver*", "neuware-mlu*-driver*")


def package() -> tuple[str, str]:
    """The installed driver package's name and version; empty if there is none, or it is half configured."""
    if os_packages.manager() == "apt":
        listed = run(["dpkg-query", "--show", "--showformat=${db:Status-Status} ${Package} ${Version}\n", *PACKAGES])
    else:
        listed = run(["rpm", "--query", "--all", "--queryformat=installed %{NAME} %{VERSION}\n", *PACKAGES])
    match = re.search(r"^installed (\S+) ([\d.]+)", listed.text, re.MULTILINE)
    return (match.group(1), match.group(2)) if match else ("", "")


def driver_version() -> str:
    return package()[1]


def sources() -> list[Path]:
    return [folder for pattern in PACKAGES for folder in sorted(Path("/usr/src").glob(pattern))]


def loose_files() -> list[Path]:
    """The package's scripts make these writable by everybody, and root runs them."""
    scripts = [folder / name for folder in sources() for name in ("load_auto", "unload_auto")]
    hooks = [
        Path("/usr/lib/systemd/system-sleep/cambricon_mlu_sleep.sh"),
        *Path("/etc/udev/script/cambricon").glob("*"),
    ]
    candidates = (CNMON, Path("/usr/bin/cambricon-bug-report.sh"), *scripts, *hooks)
    return [path for path in candidates if path.is_file() and path.stat().st_mode & (stat.S_IWGRP | stat.S_IWOTH)]


def cards() -> list[Json]:
    found = []
    for folder in sorted(CARDS.glob("*")):
        information = read(folder / "information")
        index = "".join(re.findall(r"/dev/cambricon_dev(\d+)", information)[:1])
        nodes = Path("/dev/cambricon-caps").glob(f"cap_dev{index}_mi*")
        # Reading the file fails on a card without sMLU.
        smlu = "smlu_enable:1" in read(folder / "smlu")
        instances = sorted(node.name.rpartition("_mi")[2] for node in nodes)
        found.append(
            {"bus_id": folder.name, "index": index, "information": information, "smlu": smlu, "instances": instances}
        )
    return found


def observe() -> Json:
    version, loaded, loose = driver_version(), CARDS.parent.is_dir(), loose_files()
    modules = [folder.name.rpartition("-") for folder in sources() if version and folder.name.endswith(version)]
    return {
        "root": "/usr/src",
        "install_info": {},
        "version": version,
        "firmware": "",
        "loaded": loaded,
        "installed_this_boot": [],
        "dkms": "".join(f"{name}/{number}" for name, __, number in modules[:1]),
        "untrusted_paths": [],
        "loose_files": list(map(str, loose)),
        "cards": cards(),
        # Root does not run a program that anybody could have replaced.
        "cnmon": run([str(CNMON)], 30).text if loaded and CNMON not in loose else None,
    }
