"""The Debian tree that every node starts from."""

import sys

from .paths import cached
from .process import call

PACKAGES = [
    "busybox-static",
    "bzip2",
    "ca-certificates",
    "containerd",
    "containernetworking-plugins",
    "dbus",
    "dnf",
    "dnf-plugins-core",
    "docker.io",
    "iproute2",
    "nginx",
    "openssh-server",
    "python3",
    "python3-apt",
    "python3-dnf",
    "python3-grpcio",
    "python3-pip",
    "python3-venv",
    "python3-yaml",
    "rpm",
    "runc",
    "sudo",
    "systemd",
    "systemd-sysv",
]
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
OPTIONS = [
    "--variant=minbase",
    f"--keyring={KEYRING}",
    "--dpkgopt=force-unsafe-io",
    "--dpkgopt=path-exclude=/usr/share/doc/*",
    "--dpkgopt=path-exclude=/usr/share/locale/*",
    # No node starts with nginx; the lab's package of that name links to this copy.
    '--customize-hook=cp "$1/usr/sbin/nginx" "$1/usr/lib/nginx.real" && chroot "$1" dpkg --purge nginx nginx-common',
    f"--include={','.join(PACKAGES)}",
    "bookworm",
]


def debian():
    return cached("debian", OPTIONS, _bootstrap) / "root"


def _bootstrap(folder):
    print("lab: building the node image", file=sys.stderr)
    # Its own mount namespace, so that an interrupted build leaves no mount behind.
    call("unshare", "--mount", "mmdebstrap", *OPTIONS, folder / "root")
