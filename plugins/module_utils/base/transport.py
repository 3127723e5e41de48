"""How every download reaches the network: through the user's proxy, and trusting the user's CA beside the system's."""

from __future__ import annotations

import base64
import contextlib
import netrc
import os
import tempfile
from collections.abc import Iterator
from typing import IO
from urllib.parse import quote, urlsplit

from .errors import Json
from .files import read

SYSTEM_AUTHORITIES = ("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt")
SECONDS = 60


def errors() -> tuple[type[Exception], ...]:
    # Imported late, as urllib is below: they are slow to load, and most calls download nothing.
    import http.client

    return http.client.HTTPException, OSError


@contextlib.contextmanager
def through(route: Json) -> Iterator[None]:
    """Set the variables that Python, Go, apt and dnf read. `route` may have proxy, no_proxy and ca, as PEM text."""
    before = dict(os.environ)
    with tempfile.NamedTemporaryFile("w", suffix=".crt") as authorities:
        if route.get("ca"):
            authorities.write("\n".join([*map(read, SYSTEM_AUTHORITIES), route["ca"]]))
            authorities.flush()
            # apt downloads as a user of its own.
            os.fchmod(authorities.fileno(), 0o644)
            os.environ["SSL_CERT_FILE"] = authorities.name
        variables = (
            dict.fromkeys(("http_proxy", "https_proxy"), _with_login(route["proxy"])) if route.get("proxy") else {}
        )
        if route.get("no_proxy"):
            variables["no_proxy"] = ",".join(filter(None, [before.get("no_proxy"), *route["no_proxy"]]))
        for name, value in variables.items():
            os.environ[name] = os.environ[name.upper()] = value
        try:
            yield
        finally:
            os.environ.clear()
            os.environ.update(before)


def _login(url: str) -> tuple[str, str] | None:
    """Only an entry for this very host; a default one would go to the vendor too."""
    with contextlib.suppress(OSError, netrc.NetrcParseError):
        entry = netrc.netrc(os.environ.get("NETRC")).hosts.get(urlsplit(url).hostname or "")
        return (entry[0], entry[2] or "") if entry else None
    return None


def _with_login(proxy: str) -> str:
    login = _login(proxy)
    return proxy.replace("://", "://{}:{}@".format(*(quote(part, safe="") for part in login)), 1) if login else proxy


def open_source(source: str, offset: int = 0) -> IO[bytes]:
    """A file or a URL. A server that honours the offset answers with status 206."""
    if "://" not in source:
        return open(source, "rb")
    import urllib.request

    request, login = urllib.request.Request(source), _login(source)
    if login:
        request.add_unredirected_header("Authorization", "Basic " + base64.b64encode(":".join(login).encode()).decode())
    if offset:
        request.add_header("Range", f"bytes={offset}-")
    # Huawei's own downloader sends this header to Huawei's server.
    if ".myhuaweicloud.com/" in source:
        request.add_header("Referer", "https://www.hiascend.com/")
    # A new opener reads the proxy and the CA as they are now.
    response: IO[bytes] = urllib.request.build_opener().open(request, timeout=SECONDS)
    return response
