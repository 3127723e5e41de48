"""Finds the container engines that run on a node, and gives one a new configuration safely."""

from __future__ import annotations

import hashlib
import os
import re
import shutil
import tempfile
import time
from pathlib import Path

from .host import REBOOT_REQUEST, Json, NodeError, claim, load_state, read, replacing, run, save_state, tail, which

RANCHER = {"k3s": ("k3s", "k3s-agent"), "rke2": ("rke2-server", "rke2-agent")}
RANCHER_SOCKET = "/run/k3s/containerd/containerd.sock"
TEMPLATES = ("config.toml.tmpl", "config-v3.toml.tmpl")


def observe(processes: dict[str, str]) -> dict[str, Json]:
    """The running engines by kind. Configurations can hold registry passwords."""
    found = {kind: engine for kind in RANCHER for engine in _rancher(kind)}
    for pid, name in processes.items():
        if name not in ("containerd", "dockerd"):
            continue
        arguments = " ".join(read(f"/proc/{pid}/cmdline").split("\0"))
        if name == "dockerd":
            path = _option(arguments, "--config-file") or "/etc/docker/daemon.json"
            found["docker"] = _engine("docker", "docker", path, ["docker"])
        elif not re.search(r"/rancher/|/run/k3s/|/docker/containerd/", arguments) and not found.keys() & RANCHER:
            path = _option(arguments, "--config|-c") or "/etc/containerd/config.toml"
            found["containerd"] = _containerd(f"/proc/{pid}/exe", path)
    return found


def _option(arguments: str, names: str) -> str:
    match = re.search(rf" (?:{names})[ =](\S+)", arguments)
    return match.group(1) if match else ""


def exact_text(path: Path) -> str:
    """For a file that we write back, so no byte may be replaced."""
    try:
        return path.read_bytes().decode()
    except UnicodeDecodeError as error:
        raise NodeError(f"{path} is not UTF-8, from byte {error.start}. Save it as UTF-8.") from error


def _engine(kind: str, service: str, path: str, client: list[str], **details: object) -> Json:
    text = exact_text(Path(path)) if Path(path).exists() else None
    basics = {"kind": kind, "service": service, "path": path, "text": text, "client": client}
    return {**basics, "version": "", "effective": "", "templates": {}, **details}


def _containerd(running_program: str, path: str) -> Json:
    program = which("containerd") or running_program
    dump = run(
        [program, "--log-level", "fatal", *(["--config", path] if Path(path).exists() else []), "config", "dump"]
    )
    effective = dump.text if dump.code == 0 else ""
    address = re.search(r"""^\[grpc\]\s+address = ['"](.+?)['"]""", effective, re.MULTILINE)
    client = ["ctr", *(["--address", address.group(1)] if address else [])]
    version = run([program, "--version"]).text.strip()
    return _engine("containerd", "containerd", path, client, program=program, version=version, effective=effective)


def _rancher(kind: str) -> list[Json]:
    folder = Path("/var/lib/rancher", kind, "agent/etc/containerd")
    if not folder.is_dir():
        return []
    programs = Path("/var/lib/rancher", kind, "data/current/bin" if kind == "k3s" else "bin")
    return [
        _engine(
            kind,
            service,
            str(folder / "config.toml"),
            [str(programs / "ctr"), "--address", RANCHER_SOCKET],
            program=str(programs / "containerd"),
            version=run([str(programs / "containerd"), "--version"]).text.strip(),
            templates={name: exact_text(folder / name) for name in TEMPLATES if (folder / name).exists()},
        )
        for service in RANCHER[kind]
        if run(["systemctl", "is-active", service]).code == 0
    ]


def running_containers(engine: Json) -> list[str]:
    if engine["kind"] == "docker":
        return _listed(["docker", "ps", "--format", "{{.Names}}"])
    spaces = _listed([*engine["client"], "namespaces", "ls", "-q"])
    return [task for space in spaces for task in _listed([*engine["client"], "-n", space, "tasks", "ls", "-q"])]


def _listed(argv: list[str]) -> list[str]:
    output = run(argv)
    if output.code:
        raise NodeError(f"Could not list the running containers: {tail(output.text, 3)}")
    return [line for line in output.text.splitlines() if line and " " not in line]


def digest(text: str | None) -> str:
    return hashlib.sha256((text or "").encode()).hexdigest()


def reconfigure(engine: Json, edit: Json, timeout: int) -> Json:
    """Validate, back up, write and restart; put the old file back if the engine does not return."""
    path = Path(edit["path"]).resolve()
    old = path.read_bytes() if path.exists() else None
    if digest(old.decode() if old else None) != edit["replaces"]:
        raise NodeError(f"{path} changed while we were editing it, so it was left alone. Run again.")
    if not edit["remove"]:
        _validate(engine, edit["preview"])
    # An interrupted edit has already backed up the user's file; what is there now is ours.
    state = load_state("engine")
    if not state:
        state = {"backup": f"{path}.npuops-{time.strftime('%Y%m%dT%H%M%S')}.bak" if old is not None else ""}
        if state["backup"]:
            shutil.copy2(path, state["backup"])
        save_state("engine", state)
    owned = load_state("owned")
    if not edit["remove"]:
        earlier = owned.get("engine", {})
        # Once somebody else has edited the file, the first backup no longer holds all that is theirs.
        wrote = digest(edit["text"]) if earlier.get("wrote", edit["replaces"]) == edit["replaces"] else ""
        claim("engine", {"kind": engine["kind"], "backup": state["backup"], **earlier, "wrote": wrote})
    _write(path, edit["text"].encode())
    if edit["remove"] and owned["engine"]["wrote"] == edit["replaces"]:
        # Nobody has touched it since, so it goes back to exactly what it was.
        if engine["kind"] == "docker":
            # Docker forgets its default runtime only on a file that names another.
            _restart(engine, timeout, expect_handler=False)
        _restore(path, owned["engine"]["backup"])
    failure = _restart(engine, timeout, expect_handler=not edit["remove"])
    if failure:
        _restore(path, state["backup"])
        save_state("owned", owned)
        still = _restart(engine, timeout, expect_handler=False)
        save_state("engine", {})
        outcome = f"it is still down: {still}" if still else "it runs again"
        raise NodeError(
            f"{engine['service']} did not come back with the Ascend runtime: {failure}\n"
            f"The old {path} is restored, and {outcome}. See `journalctl -u {engine['service']}`."
        )
    if edit["remove"]:
        if engine["kind"] != "docker" and running_containers(engine):
            # Their shims still call the Ascend runtime, which can go only when they have.
            REBOOT_REQUEST.touch()
        save_state("owned", {key: value for key, value in owned.items() if key != "engine"})
    save_state("engine", {})
    return {"changed": True, "backup": state["backup"]}


def _restore(path: Path, backup: str) -> None:
    if not backup:
        path.unlink()
    elif Path(backup).exists():
        _write(path, Path(backup).read_bytes())


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    before = path.stat() if path.exists() else None
    with replacing(path, before.st_mode & 0o777 if before else 0o644) as stream:
        stream.write(content)
    if before:
        os.chown(path, before.st_uid, before.st_gid)


def _validate(engine: Json, preview: str) -> None:
    if engine["kind"] == "docker":
        return
    # Beside the real file, so that relative imports resolve as they will.
    folder = Path(engine["path"]).parent
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=folder, prefix=".npuops-") as trial:
        trial.write(preview.encode())
        trial.flush()
        output = run([engine["program"], "--config", trial.name, "config", "dump"])
    if not output.code and "ascend" not in output.text:
        raise NodeError(f"A file that {engine['path']} imports overrides its runtimes. Add the handler ascend there.")
    if output.code:
        raise NodeError(f"containerd rejects the edited configuration, so nothing was written: {tail(output.text, 3)}")


def _restart(engine: Json, timeout: int, expect_handler: bool) -> str:
    """What is wrong after the restart; empty when the engine works."""
    deadline = time.monotonic() + timeout
    run(["systemctl", "reset-failed", engine["service"]])
    # Docker takes new runtimes on a reload, which stops no container.
    verb = "reload-or-restart" if engine["kind"] == "docker" else "restart"
    restart = run(["systemctl", verb, engine["service"]], timeout)
    if restart.code:
        return tail(restart.text, 3) or f"no answer from systemctl within {timeout} s"
    while True:
        trouble = _trouble(engine, expect_handler)
        if not trouble or time.monotonic() > deadline:
            return trouble
        time.sleep(0.5)


def _trouble(engine: Json, expect_handler: bool) -> str:
    if engine["kind"] == "docker":
        output = run(["docker", "info", "--format", "{{json .Runtimes}}"], 20)
        if output.code == 0 and expect_handler and '"ascend"' not in output.text:
            return "`docker info` lists no runtime named ascend"
    else:
        output = run([*engine["client"], "plugins", "ls"], 20)
        if output.code == 0 and re.search(r"^\S*(\.cri\.\S*\s|\s+cri\s).*\berror\b", output.text, re.MULTILINE):
            return "its CRI plugin failed to load"
        if output.code == 0 and expect_handler and "ascend" not in read(engine["path"]):
            return f"{engine['path']}, which it loaded, has no handler named ascend"
    return tail(output.text, 3) or "no answer" if output.code else ""
