"""A site's private registry: Debian's docker-registry, with a login and the lab's CA. The nodes really pull from it."""

import contextlib
import shutil

from . import container_image, pki, vendor_site
from .network import CONTROL_ADDRESS, inside
from .paths import STATE, write
from .process import call

ADDRESS = f"{CONTROL_ADDRESS}:5443"
USER, PASSWORD = "me", "pull-password-91c3"


@contextlib.contextmanager
def serving(lab, images):
    """It has these of the lab's images, each under its own path."""
    # The registry takes bcrypt alone, which the system's crypt has.
    hashed = call("perl", "-e", "print crypt(<STDIN>, q($2b$04$) . q(.) x 22)", stdin=PASSWORD)
    login = {"htpasswd": {"realm": "lab", "path": str(write(STATE / "htpasswd", f"{USER}:{hashed}\n"))}}
    certificates = STATE / "registry-ca"
    certificates.mkdir(exist_ok=True)
    shutil.copy(pki.CA, certificates)
    options = ["--quiet", f"--dest-creds={USER}:{PASSWORD}", f"--dest-cert-dir={certificates}"]
    with vendor_site.registry(lab, ADDRESS, auth=login):
        for image in images:
            source = f"docker-archive:{container_image.archive()}:{image}"
            call(*inside("skopeo", "copy", *options, source, f"docker://{ADDRESS}/{image.partition('/')[2]}"))
        yield


def trust(node):
    """As the node's administrator would: the CA goes into the system's store, which containerd reads at its start."""
    with (node.root / "etc/ssl/certs/ca-certificates.crt").open("a") as store:
        store.write(pki.CA.read_text())
    node.sh("systemctl restart containerd")


def pulls():
    """The paths of the manifests that a containerd has fetched with the login."""
    lines = (STATE / "logs/registry.log").read_text().splitlines()
    return {line.split()[6] for line in lines if "/manifests/" in line and '" 200 ' in line and "containerd/" in line}
