"""How much memory our modules take on a node, with a package of 2 GB."""

import contextlib
import hashlib
import io
import os
import zipfile
from pathlib import Path

from tests.lab.network import NAMESPACES

from . import nodes
from .timing import playbook, timed

GIGABYTES = 2


def _inflate(source, target):
    """The same release, with a hot patch of that size in its inner zip."""
    with zipfile.ZipFile(source) as original, zipfile.ZipFile(io.BytesIO(original.read(source.name))) as small:
        members = {name: small.read(name) for name in small.namelist() if "_sph" not in name}
    with (
        zipfile.ZipFile(target, "w") as outer,
        outer.open(source.name, "w", force_zip64=True) as stream,
        zipfile.ZipFile(stream, "w") as inner,
    ):
        for name, content in members.items():
            inner.writestr(name, content)
        with inner.open("Ascend-hdk-910b-npu-driver_25.5.0_sph001_linux.run", "w", force_zip64=True) as patch:
            for _ in range(GIGABYTES * 1024):
                patch.write(bytes(2**20))
    with target.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def measure():
    lab, (node,) = nodes.start(1)
    row = next(row for row in lab.releases if (row.get("chip"), row["version"]) == ("910b", "25.5.0"))
    large = row | {
        "package": "large.zip",
        "sha256": _inflate(lab.packages_dir / row["package"], lab.packages_dir / "large.zip"),
    }
    namespace, peaks = (NAMESPACES / node.name).stat(), [0]

    def watch(_pid):
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError, IndexError):
                status = (process / "status").read_text()
                if "python" in status.split()[1] and os.path.samestat((process / "ns/net").stat(), namespace):
                    peaks.append(int(status.split("VmHWM:")[1].split()[0]) // 1024)

    seconds = timed(
        lab, "a package of 2 GB", playbook("site.yml", **nodes.HOSTS_ONLY, npu_releases=[large]), watch=watch
    )
    nodes.check_installed([node])
    return {"megabytes": max(peaks), "seconds": seconds}
