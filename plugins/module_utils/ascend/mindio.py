"""MindIO's wheels in the Python that a training job uses."""

from __future__ import annotations

import os
import re
from pathlib import Path

from ..base.errors import Json, NodeError
from ..base.files import scratch_folder
from ..base.programs import run, tail
from ..base.records import exclusive, load_state, mark_owned
from ..system import package_store

SECONDS = 300


def observe(python: str) -> Json:
    version = run([python, "-c", "import pip, sys; print('%d.%d' % sys.version_info[:2])"])
    if version.code:
        return {"error": tail(version.text, 1)}
    listed = pip(python, "list", "--format=freeze").replace("-", "_")
    return {"python": version.text.split()[-1], "installed": dict(re.findall(r"^(mindio_\w+)==(\S+)", listed, re.M))}


@exclusive()
def install(package: str, sha256: str, wheels: list[str], python: str, work_dir: str) -> None:
    present = observe(python).get("installed", {})
    names = [name for name in wheels if name not in present]
    if not names:
        return
    with scratch_folder(work_dir) as folder:
        offered = package_store.unpack(package, sha256, folder, ".whl")
        chosen = [str(wheel) for wheel in offered if wheel.name.partition("-")[0] in names]
        if len(chosen) != len(names):
            raise NodeError(f"{package} does not hold one wheel each for {', '.join(names)}.")
        mark_owned(f"mindio {python}", [*load_state("owned").get(f"mindio {python}", []), *names])
        pip(python, "install", "--force-reinstall", "--no-index", *chosen)
    for name in names:
        _restrict(python, name)


def pip(python: str, *arguments: str) -> str:
    output = run([python, "-m", "pip", "--disable-pip-version-check", *arguments], SECONDS)
    if output.code:
        raise NodeError(f"`{python} -m pip {arguments[0]}` failed:\n{tail(output.text)}")
    return output.text


def _restrict(python: str, name: str) -> None:
    """Huawei's guide asks for mode 550. The files go to the owner of the Python, who must still read them."""
    shown = pip(python, "show", "--files", name)
    location = Path(re.findall(r"^Location: (.+)$", shown, re.M)[0])
    owner = location.stat()
    for line in shown.partition("\nFiles:\n")[2].splitlines():
        path = location / line.strip()
        if path.is_file():
            os.chown(path, owner.st_uid, owner.st_gid)
            path.chmod(0o550)
