"""Everything that the planner needs from a node, read in one pass."""

from __future__ import annotations

import re
from pathlib import Path

from . import ascend_state, cambricon_state, engines, kernels, machine, mindio, os_packages, package_store, roce
from .host import REBOOT_REQUEST, STATE_DIR, Json, load_state, read, which

KUBELETS = {"kubelet", "k3s", "k3s-server", "k3s-agent", "rke2"}


def observe(request: Json) -> Json:
    facts = {"identity": machine.identity(), "pci": machine.pci_devices(request["pci_vendors"]), **machine.system()}
    if not facts["pci"]:
        return facts
    processes = machine.processes()
    driver = {
        **(cambricon_state if cambricon_state.has_cards() else ascend_state).observe(processes),
        "reboot_requested": REBOOT_REQUEST.exists(),
        "unfinished": load_state("install"),
        "history": load_state("driver"),
    }
    running = engines.observe(processes)
    kubelet = bool(KUBELETS & set(processes.values()))
    manager = os_packages.manager()
    places = [str(STATE_DIR), driver["root"], *request["stage_dirs"], *request["disks"]]
    return {
        **facts,
        "kernel": kernels.observe(),
        "package_manager": manager,
        "package_manager_config": _manager_config(manager),
        "commands": [name for name in request["commands"] if which(name)],
        "paths": [path for path in request["paths"] if Path(path).exists()],
        "disks": {path: machine.disk(path) for path in places},
        "accounts": machine.accounts(request["accounts"]),
        "driver": driver,
        "runtime_version": ascend_state.runtime_version(),
        "engines": {kind: _public(engine, request["engine_config"]) for kind, engine in running.items()},
        "engine_edit_unfinished": bool(load_state("engine")),
        "kubelet": kubelet,
        "containers": _containers(running) if request["containers"] and not kubelet else [],
        "packages": package_store.observe(request["stage_dirs"]),
        "mindio": mindio.observe(request["mindio_python"]) if request["mindio_python"] else {},
        "roce": roce.observe() if request["roce"] and driver["loaded"] and _has_ports(facts["pci"]) else {},
        "proof": load_state("proof"),
        "owned": load_state("owned"),
    }


def _has_ports(pci: list[dict[str, str]]) -> bool:
    return any(item["device"] in roce.PCI_DEVICES for item in pci)


def _public(engine: Json, with_config: bool) -> Json:
    return {key: value for key, value in engine.items() if with_config or key not in ("text", "effective", "templates")}


def _containers(running: dict[str, Json]) -> list[str]:
    # Docker's containers are containerd's tasks too, under names that nobody knows.
    asked = [running["docker"]] if "docker" in running else running.values()
    return [name for engine in asked for name in engines.running_containers(engine)]


def _manager_config(manager: str) -> Json:
    path = {"dnf": "/etc/dnf/dnf.conf", "yum": "/etc/yum.conf"}.get(manager, "")
    main = read(path).partition("[main]")[2].partition("\n[")[0] if path else ""
    excludes = re.findall(r"^exclude(?:pkgs)?\s*=.*$", main, re.MULTILINE)
    return {"path": path, "exclude_line": excludes[-1] if excludes else ""}
