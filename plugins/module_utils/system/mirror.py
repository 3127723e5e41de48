"""Serves a bundle's packages from this host, with an nginx of its own."""

from __future__ import annotations

from pathlib import Path
from string import Template

from ..base import jobs
from ..base.errors import Json, NodeError
from ..base.files import diff_of, remove, remove_if_empty, write_text
from ..base.programs import run, tail, which
from . import machine, os_packages, package_folder, package_store

FOLDER = Path("/var/lib/npuops-mirror")
CONFIG = Path("/etc/npuops-mirror.conf")
UNIT = Path("/etc/systemd/system/npuops-mirror.service")
CONFIG_TEXT = Template("""\
# Written by npuops.provision. It is an nginx of its own, and shares nothing with another on this host.
pid /run/npuops-mirror/nginx.pid;
error_log /run/npuops-mirror/error.log crit;
worker_processes 2;
events { worker_connections 1024; }
http {
    access_log syslog:server=unix:/dev/log,tag=npuops_mirror,nohostname;
    client_body_temp_path /run/npuops-mirror/client_body;
    proxy_temp_path /run/npuops-mirror/proxy;
    fastcgi_temp_path /run/npuops-mirror/fastcgi;
    uwsgi_temp_path /run/npuops-mirror/uwsgi;
    scgi_temp_path /run/npuops-mirror/scgi;
    sendfile on;
    server_tokens off;
    default_type application/octet-stream;
    server {
        listen $port;
        location / { return 404; }
$locations
    }
}
""")
UNIT_TEXT = Template("""\
# Written by npuops.provision.
[Unit]
Description=Mirror of the accelerators' packages
After=network.target

[Service]
Type=forking
User=nobody
RuntimeDirectory=npuops-mirror
ExecStart=$nginx -c /etc/npuops-mirror.conf
Restart=on-failure

[Install]
WantedBy=multi-user.target
""")


def look(arrival: Json) -> Json:
    return {"files": package_store.shelf(FOLDER, arrival), "has_nginx": bool(which("nginx")), **machine.system()}


def configuration(port: int, files: dict[str, str]) -> str:
    """Each package is served under its sha256 alone, so its well-known name does not give it away."""
    locations = (
        f"        location = /{sha256}/{name} {{ alias {FOLDER / name}; }}"
        for name, sha256 in sorted(files.items())
        if not package_folder.SAFE_NAME.search(name)
    )
    return CONFIG_TEXT.substitute(port=port, locations="\n".join(locations))


def install_nginx(archive: Json, route: Json, timeout: int) -> None:
    os_packages.install(["nginx"], archive, route, timeout)
    # The package starts a default site.
    _systemctl("disable", "--now", "nginx")


def serve(port: int, files: dict[str, str], check_mode: bool) -> Json:
    changes = write_text(CONFIG, configuration(port, files), check_mode)
    changes += write_text(UNIT, UNIT_TEXT.substitute(nginx=which("nginx") or "/usr/sbin/nginx"), check_mode)
    stopped = any(run(["systemctl", question, UNIT.name]).code for question in ("is-active", "is-enabled"))
    if (changes or stopped) and not check_mode:
        _systemctl("daemon-reload")
        _systemctl("enable", UNIT.name)
        _systemctl("restart", UNIT.name)
    return {"changed": bool(changes or stopped), "diff": changes}


def take_down(check_mode: bool) -> Json:
    present = [path for path in (UNIT, CONFIG, FOLDER / ".hashes.json") if path.exists()]
    if not check_mode:
        if UNIT in present:
            _systemctl("disable", "--now", UNIT.name)
        remove(UNIT)
        remove(CONFIG)
        package_store.clear_shelf(FOLDER)
        remove_if_empty(jobs.RESULTS)
    return {"changed": bool(present), "diff": [diff_of(path, "present\n", "absent\n") for path in present]}


def _systemctl(*arguments: str) -> None:
    output = run(["systemctl", *arguments])
    if output.code:
        raise NodeError(f"`systemctl {' '.join(arguments)}` failed: {tail(output.text, 3)}")
