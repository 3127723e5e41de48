"""Brings a mirror host in line with the bundle, or takes the mirror down."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ....module_utils.base import jobs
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
    has_nginx: bool


def set_up(settings: Settings, link: Link, check_mode: bool) -> Json:
    own, bundle = settings.of(BundleSettings), settings.fleet.bundle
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
    if not check_mode:
        _deliver(settings, link, host, held, {name: wanted[name] for name in absent})
    serve = partial(mirror.serve, port=own.mirror_port, files=host.files | wanted, check_mode=check_mode)
    result = link.call(serve, code="mirror")
    return result | {"changed": result["changed"] or bool(absent) or not host.has_nginx}


def _deliver(settings: Settings, link: Link, host: MirrorHost, held: manifest.Manifest, absent: dict[str, str]) -> None:
    """Sends the packages. Meanwhile the host installs nginx, which may come from one of them."""

    def send(names: Iterable[str]) -> None:
        # One at a time, so that the host's temporary folder never holds more than one.
        for name in names:
            source = link.transport.push(f"{settings.fleet.bundle}/packages/{name}")
            arrival = {"package": name, "sha256": absent[name], "source": source}
            link.call(partial(mirror.look, arrival=arrival), code="mirror")

    if host.has_nginx:
        send(absent)
        return
    archive, first = {}, set()
    if path := held.os_packages.get(host.key):
        archive = {"source": str(mirror.FOLDER / Path(path).name), "sha256": held.files[path].sha256}
        first = absent.keys() & {Path(path).name}
    send(first)
    install = partial(mirror.install_nginx, archive=archive, route=settings.route, timeout=settings.install_timeout)
    job = link.start_job(install)
    send(name for name in absent if name not in first)
    link.run_job(install, 2 * settings.install_timeout, "the install of nginx", job=job)
    link.call(partial(jobs.forget, job=job))
