"""Brings a mirror host in line with the bundle, or takes the mirror down."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ....module_utils.system import mirror
from ...config.settings import Settings
from ...core import typed
from ...core.errors import Failure, InputError
from ...core.names import Json
from ...host.facts import System
from ...host.link import Link
from . import manifest
from .settings import BundleSettings


@dataclass(frozen=True)
class MirrorHost(System):
    # The sha256 of each package that it has, by name.
    files: dict[str, str]


def set_up(settings: Settings, link: Link, check_mode: bool) -> Json:
    own, bundle, timeout = settings.of(BundleSettings), settings.fleet.bundle, settings.install_timeout
    if own.mirror_state == "absent":
        return link.call(partial(mirror.take_down, check_mode=check_mode), code="mirror")
    if not bundle:
        raise InputError("Name the bundle in npu_bundle")
    held = manifest.load(bundle)
    wanted = {Path(name).name: entry.sha256 for name, entry in held.files.items() if name.startswith("packages/")}
    host = typed.parse(link.call(partial(mirror.look, arrival={}), code="mirror"), MirrorHost)
    absent = [name for name, sha256 in wanted.items() if host.files.get(name) != sha256]
    if absent and (problems := manifest.damage(bundle, held)):
        raise Failure(*problems)
    for name in [] if check_mode else absent:
        # One at a time, so that the host's temporary folder never holds more than one.
        arrival = {"package": name, "sha256": wanted[name], "source": link.transport.push(f"{bundle}/packages/{name}")}
        link.call(partial(mirror.look, arrival=arrival), code="mirror")
    archive = {}
    if path := held.os_packages.get(host.key):
        archive = {"source": str(mirror.FOLDER / Path(path).name), "sha256": held.files[path].sha256}
    serve = partial(
        mirror.serve,
        port=own.mirror_port,
        files=host.files | wanted,
        archive=archive,
        route=settings.route,
        timeout=timeout,
        check_mode=check_mode,
    )
    result = link.call(serve, 2 * timeout, "mirror")
    return result | {"changed": result["changed"] or bool(absent)}
