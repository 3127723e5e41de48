"""Engines from later suites of Debian. They run on the nodes' older Debian as they are."""

import sys

from . import rootfs
from .paths import cached, write
from .process import LabError, call


def containerd_2():
    """The folder with containerd, its shim and ctr."""
    return _unpacked("containerd", "testing", least=2) / "usr/bin"


def dockerd():
    """One that has --validate."""
    return _unpacked("docker.io", "trixie", least=23) / "usr/sbin/dockerd"


def _unpacked(name, suite, least):
    """A suite drops old versions, so this is whichever it has."""

    def build(folder):
        print(f"lab: unpacking {name} from {suite}", file=sys.stderr)
        package = _download(name, suite, folder)
        if int(call("dpkg-deb", "--field", package, "Version").partition(".")[0]) < least:
            raise LabError(f"{package.name} is older than version {least}.")
        call("dpkg-deb", "--extract", package, folder)
        call("rm", "-r", package, folder / "apt")

    return cached("engines", [name, suite], build)


def _download(name, suite, folder):
    """From the mirror that the node image came from. apt gets folders of its own, so this machine is left alone."""
    mirror = next(word for word in (rootfs.debian() / "etc/apt/sources.list").read_text().split() if "://" in word)
    write(folder / "apt/sources.list", f"deb [signed-by={rootfs.KEYRING}] {mirror} {suite} main\n")
    (folder / "apt/lists/partial").mkdir(parents=True)
    places = {"Etc::sourcelist": "sources.list", "Etc::sourceparts": "none", "State::lists": "lists", "Cache": "cache"}
    apt = ["apt-get", *(f"-oDir::{option}={folder}/apt/{place}" for option, place in places.items())]
    call(*apt, "update", "--error-on=any")
    call(*apt, "download", name, cwd=folder)
    (package,) = folder.glob("*.deb")
    return package
