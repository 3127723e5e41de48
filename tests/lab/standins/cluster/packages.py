"""Make a package for the stand-in violet: a tgz that holds one package.json."""

import io
import json
import tarfile


def build(dest, name="npu-operator", version="1.2.0", kind="operator"):
    """Write an `operator` or `plugin` package into the folder dest, and return its path."""
    content = json.dumps({"kind": kind, "name": name, "version": version}).encode()
    member = tarfile.TarInfo("package.json")
    member.size = len(content)
    dest.mkdir(parents=True, exist_ok=True)
    path = dest / f"{name}.{version}.tgz"
    with tarfile.open(path, "w:gz") as archive:
        archive.addfile(member, io.BytesIO(content))
    return path
