"""A clean copy of the project, as a clone would have it."""

import shutil
import subprocess

from .lab.paths import ROOT


def copy_to(folder):
    """Uncommitted work is included. Links stay links, as in AWX's copy of a project."""
    listed = subprocess.check_output(
        ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"], cwd=ROOT, text=True
    )
    for name in filter(None, listed.split("\0")):
        if (ROOT / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name, follow_symlinks=False)
