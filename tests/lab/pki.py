"""The lab's certificates and SSH keys, new at each start."""

import datetime
import ipaddress

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import NameOID

from .paths import STATE, write
from .process import call

PKI = STATE / "pki"
CA = PKI / "ca.crt"
CA_NAME = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "lab")])
LOGIN_KEY = PKI / "id_ed25519"
KNOWN_HOSTS = PKI / "known_hosts"


def create():
    key = ec.generate_private_key(ec.SECP256R1())
    usage = x509.KeyUsage(True, False, False, False, False, True, True, False, False)  # Signs data, certificates, CRLs.
    _sign("ca", CA_NAME, key, key, [x509.BasicConstraints(ca=True, path_length=0), usage])
    ssh_key(LOGIN_KEY)


def issue(name, user, group, address):
    """Write a certificate that is good for a client and for a server. Return its path and its key's."""
    subject = x509.Name(
        [x509.NameAttribute(NameOID.ORGANIZATION_NAME, group), x509.NameAttribute(NameOID.COMMON_NAME, user)]
    )
    ca_key = serialization.load_pem_private_key((PKI / "ca.key").read_bytes(), None)
    names = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(address))])
    return _sign(name, subject, ec.generate_private_key(ec.SECP256R1()), ca_key, [names])


def _sign(name, subject, key, ca_key, extensions):
    start = datetime.datetime.now(datetime.UTC) - datetime.timedelta(hours=1)
    end = start + datetime.timedelta(days=365)
    builder = x509.CertificateBuilder(CA_NAME, subject, key.public_key(), x509.random_serial_number(), start, end)
    for extension in (
        *extensions,
        x509.SubjectKeyIdentifier.from_public_key(key.public_key()),
        x509.AuthorityKeyIdentifier.from_issuer_public_key(ca_key.public_key()),
    ):
        builder = builder.add_extension(extension, critical=isinstance(extension, x509.BasicConstraints))
    pem = serialization.Encoding.PEM
    certificate = builder.sign(ca_key, hashes.SHA256()).public_bytes(pem)
    private = key.private_bytes(pem, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption())
    return write(PKI / f"{name}.crt", certificate.decode()), write(PKI / f"{name}.key", private.decode(), 0o600)


def ssh_key(path):
    """Write a key pair, and return the public key."""
    call("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "lab", "-f", path)
    return path.with_suffix(".pub").read_text()
