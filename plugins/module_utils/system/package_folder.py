"""Makes a plain folder of debs or rpms usable, with only the tools that every such system has."""

from __future__ import annotations

import contextlib
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from ..base.errors import Json
from ..base.programs import run
from ..base.records import STATE_DIR
from . import package_store

# Debian names a file with an epoch as 1%3a2.0, which apt would decode.
SAFE_NAME = re.compile(r"[^\w.+~-]")
UNMET = re.compile(r"^\s+(.+?) is needed by (?!\(installed\))", re.MULTILINE)
PINNED = re.compile(r"is needed by \(installed\) (\S+)-[^-\s]+-[^-\s]+$", re.MULTILINE)


@contextlib.contextmanager
def unpacked(archive: Json | None) -> Iterator[Path | None]:
    """The packages of a bundle's archive, which has a `source` and a `sha256`, in a private folder."""
    if not archive:
        yield None
        return
    with tempfile.TemporaryDirectory(dir=STATE_DIR.parent) as scratch:
        copy, folder = Path(scratch, "archive.zip"), Path(scratch, "packages")
        package_store.copy_verified(archive["source"], copy, archive["sha256"])
        folder.mkdir()
        for suffix in (".deb", ".rpm"):
            for path in package_store.extract(copy, Path(scratch), suffix, depth=1):
                path.replace(folder / SAFE_NAME.sub("_", path.name))
        yield folder


def index_debs(folder: Path) -> Path:
    """Make the folder a repository, and return a list of sources that has only it. Its sha256 is our trust in it."""
    entries = []
    for path in sorted(folder.glob("*.deb")):
        place = f"Filename: ./{path.name}\nSize: {path.stat().st_size}\nSHA256: {package_store.sha256_of(path)}\n"
        entries.append(f"{run(['dpkg-deb', '--field', str(path)]).text.strip()}\n{place}")
    (folder / "Packages").write_text("\n".join(entries), encoding="utf-8")
    (folder / "sources.list").write_text(f"deb [trusted=yes] file:{folder} ./\n")
    return folder / "sources.list"


def choose_rpms(folder: Path, names: list[str]) -> tuple[list[str], list[str], list[str]]:
    """The files for these names and what they need, the names that have no file, and the needs that nothing meets.

    dnf would install every file that it is given, and indexing a folder takes createrepo.
    """
    offers: dict[str, str] = {}
    query = "%{NAME}-%{VERSION}-%{RELEASE}\n%{NAME}-%{VERSION}-%{RELEASE}.%{ARCH}\n[%{PROVIDES}\n][%{FILENAMES}\n]"
    for path in sorted(map(str, folder.glob("*.rpm"))):
        offers.update(
            dict.fromkeys(
                run(["rpm", "--query", "--nosignature", "--queryformat", query, "--package", path]).text.splitlines(),
                path,
            )
        )
    files = {offers[name] for name in names if name in offers}
    unmet: list[str] = []
    while files:
        said = run(["rpm", "--upgrade", "--test", "--oldpackage", "--replacepkgs", "--nosignature", *files]).text
        unmet = list(dict.fromkeys(UNMET.findall(said) + PINNED.findall(said)))
        more = {offers[need.split()[0]] for need in unmet if need.split()[0] in offers} - files
        if not more:
            break
        files |= more
    return sorted(files), [name for name in names if name not in offers], unmet
