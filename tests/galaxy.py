"""`make galaxy`: the built collection, through galaxy-importer and `ansible-test sanity`."""

import os
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
from pathlib import Path

from . import awx_collection
from .lab import tools
from .lab.paths import ROOT, cached, write
from .lab.process import call
from .lab.profiles import OLDEST_PYTHON

IMPORTER = "galaxy-importer~=0.4.44"
# Named after the version of pip that ansible-test pins.
PIP_SCRIPT = ".ansible/test/cache/get_pip_25_2.py"
# This test installs a library from GitHub, where the others need only PyPI. To run it, pass `--test pylint`.
SANITY_OPTIONS = ["--skip-test", "pylint"]


def importer():
    """It pins its own ansible-lint and flake8, so it gets an environment of its own."""

    def build(folder):
        call(sys.executable, "-m", "venv", folder)
        call(folder / "bin/pip", "install", "--quiet", IMPORTER, "-r", ROOT / "requirements.txt")

    return cached("importer", [IMPORTER], build) / "bin"


def home():
    """A home for ansible-test's environments. It would download a script to give them pip, which Python has anyway."""

    def build(folder):
        write(folder / PIP_SCRIPT, "import ensurepip\nensurepip.bootstrap()\n")
        for name in (name for name in (".pip", ".config") if (Path.home() / name).exists()):
            (folder / name).symlink_to(Path.home() / name)

    return cached("sanity", [PIP_SCRIPT], build)


def import_node_code(tree, work):
    """The command that imports all of module_utils on the oldest node's Python, which ansible-test does not know."""
    files = sorted(tree.glob("plugins/module_utils/**/*.py"))
    modules = [".".join(file.relative_to(work).with_suffix("").parts) for file in files]
    return [tools.python(OLDEST_PYTHON) / "bin/python3", "-B", "-S", "-c", f"import {', '.join(modules)}"]


def main(work):
    call("ansible-galaxy", "collection", "build", "--output-path", work, ROOT, cwd=work)
    (tarball,) = work.glob("*.tar.gz")
    tree = work / "ansible_collections/npuops/provision"
    with tarfile.open(tarball) as archive:
        archive.extractall(tree, filter="data")
    shutil.copy(ROOT / "galaxy.yml", tree)
    for name, path in (("kubernetes", sysconfig.get_path("purelib")), ("awx", awx_collection.collections_path())):
        shutil.copytree(Path(path, "ansible_collections", name), tree.parents[1] / name)
    environment = os.environ | {"ANSIBLE_COLLECTIONS_PATH": str(work), "HOME": str(home())}
    version = "{}.{}".format(*sys.version_info)
    checks = [
        (import_node_code(tree, work), work, {}),
        (
            [importer() / "python", "-m", "galaxy_importer.main", tarball],
            work,
            {"PATH": f"{importer()}:{os.environ['PATH']}"},
        ),
        (["ansible-test", "sanity", "--local", "--python", version, *(sys.argv[1:] or SANITY_OPTIONS)], tree, {}),
    ]
    return sum(
        subprocess.run(command, cwd=cwd, env=environment | extra, stdin=subprocess.DEVNULL).returncode
        for command, cwd, extra in checks
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(main(Path(folder)))
