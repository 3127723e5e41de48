"""Which kernel runs, which one the next boot would start, and what each has for building the driver."""

from __future__ import annotations

import platform
import re
from pathlib import Path

from ..base.errors import Json
from ..base.files import read, read_assignments
from ..base.programs import run

GRUB_FOLDERS = (Path("/boot/grub"), Path("/boot/grub2"), *sorted(Path("/boot/efi/EFI").glob("*")))
IMAGE = re.compile(r"vmlinu[xz]-(\S+)")
ENTRY = re.compile(r"""(menuentry|submenu)\s+(['"])(.*?)\2(.*)\{$""")


def observe(modules: tuple[str, ...], manager: str) -> Json:
    running = platform.release()
    upcoming = next_boot() or running
    releases = {running, upcoming}
    return {
        "running": running,
        "next": upcoming,
        "with_headers": sorted(name for name in releases if Path(f"/lib/modules/{name}/build/Makefile").exists()),
        "with_driver": sorted(name for name in releases if has_driver(name, modules)),
        "has_libc_headers": manager != "apt" and run(["rpm", "--query", f"kernel-headers-{running}"]).code == 0,
    }


def module_files(release: str, modules: tuple[str, ...]) -> list[Path]:
    folders = (Path("/lib/modules", release, name) for name in ("updates", "extra", "weak-updates"))
    return [path for folder in folders for pattern in modules for path in folder.rglob(pattern)]


def has_driver(release: str, modules: tuple[str, ...]) -> bool:
    return any(release == platform.release() or not _is_misbuilt(path) for path in module_files(release, modules))


def _is_misbuilt(module: Path) -> bool:
    """Some sources build against the running kernel, whichever DKMS names. A weak update is meant to be another's."""
    if "weak-updates" in module.parts:
        return False
    return run(["modinfo", "--field", "vermagic", str(module)]).text.split()[:1] == [platform.release()]


def next_boot() -> str:
    """The default entry's kernel; with no GRUB menu to read, the newest installed, which every distribution picks."""
    grubby = run(["grubby", "--default-kernel"])
    match = IMAGE.search(grubby.text) if grubby.code == 0 else None
    if match:
        return match.group(1)
    for folder in GRUB_FOLDERS:
        release = grub_default(read(folder / "grub.cfg"), read_assignments(folder / "grubenv"))
        if release:
            return release
    installed = [image.name.partition("-")[2] for image in Path("/boot").glob("vmlinu[xz]-*")]
    return max(installed, key=lambda name: [int(number) for number in re.findall(r"\d+", name)], default="")


def grub_default(config: str, environment: dict[str, str]) -> str:
    defaults = re.findall(r"""^\s*set default=["']?(.*?)["']?\s*$""", config, re.MULTILINE)
    wanted = defaults[-1] if defaults else "0"
    if "saved_entry" in wanted:
        wanted = environment.get("saved_entry", "")
    entry = _menu(config)
    for name in (environment.get("next_entry") or wanted or "0").split(">"):
        children = entry["children"]
        if not children:
            break
        chosen = (child for index, child in enumerate(children) if name in (str(index), *child["names"]))
        entry = next(chosen, children[0])
    return str(entry["kernel"])


def _menu(config: str) -> Json:
    root: Json = {"names": [], "children": [], "kernel": ""}
    open_blocks = [root]
    for line in map(str.strip, config.splitlines()):
        entry, image = ENTRY.match(line), IMAGE.search(line)
        if entry:
            identifiers = re.findall(r"""(?:--id|\$menuentry_id_option)[ =]['"]?([^'"\s]+)""", entry.group(4))
            child: Json = {"names": [entry.group(3), *identifiers], "children": [], "kernel": ""}
            open_blocks[-1]["children"].append(child)
            open_blocks.append(child)
        elif line == "}" and len(open_blocks) > 1:
            open_blocks.pop()
        elif line.startswith("linux") and image:
            open_blocks[-1]["kernel"] = image.group(1)
    return root
