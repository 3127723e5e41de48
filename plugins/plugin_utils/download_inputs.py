"""Checks the variables that say where downloads come from."""

from __future__ import annotations

import os
import re
import ssl

from .errors import InputError
from .model import Json

MAX_BYTES = 2**20
CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----[\w\s+/=]+-----END CERTIFICATE-----")


def certificates(path: str) -> str:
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


def os_folders(folders: Json) -> dict[str, str]:
    for system in (
        system for system in folders if not re.fullmatch(r"\w[\w.-]*-[\w.]+-(aarch64|x86_64)", str(system), re.ASCII)
    ):
        raise InputError(
            f"{system!r} is not os-release's ID and VERSION_ID with the architecture, as in ubuntu-22.04-aarch64"
        )
    return {system.lower(): str(folder) for system, folder in folders.items()}
