"""Reads the certificates of the user's private CA."""

import os
import re
import ssl

from ..core.errors import InputError

MAX_BYTES = 2**20
CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----[\w\s+/=]+-----END CERTIFICATE-----")


def read_certificates(path: str) -> str:
    """Only they go to the nodes, should the file hold a key too."""
    try:
        with open(os.path.expanduser(path), encoding="utf-8-sig") as stream:
            text = "".join(f"{block}\n" for block in CERTIFICATE.findall(stream.read(MAX_BYTES)))
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=text)
    except (OSError, ValueError) as error:
        raise InputError(
            f"{path} gives no PEM certificate ({error}); `openssl x509 -inform der` converts a DER file"
        ) from error
    return text
