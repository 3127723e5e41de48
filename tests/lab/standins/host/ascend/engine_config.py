"""How the runtime's installer rewrites Docker's and containerd's files. A `binary` of None undoes the edit."""

import copy
import json
import platform
import re
import tomllib
from pathlib import Path

CRI_PLUGINS = {1: "cri", 2: "io.containerd.grpc.v1.cri", 3: "io.containerd.cri.v1.runtime"}
V1_SHIM, V2_SHIM = "io.containerd.runtime.v1.linux", "io.containerd.runc.v2"


def edit_docker(text, binary, keep_default):
    config = json.loads(text)
    if binary:
        config.setdefault("runtimes", {}).setdefault("ascend", {"runtimeArgs": []})["path"] = binary
        if not keep_default:
            config["default-runtime"] = "ascend"
    else:
        config.get("runtimes", {}).pop("ascend", None)
        if config.get("default-runtime") == "ascend":
            del config["default-runtime"]
    return json.dumps(config, indent=8, sort_keys=True)


def edit_containerd(text, binary, adds_handler):
    config = tomllib.loads(text)
    (_edit_ascend_handler if adds_handler else _edit_runc_handler)(config, binary)
    return "\n".join(_toml_lines(config, [])) + "\n"


def _edit_ascend_handler(config, binary):
    plugin = config.setdefault("plugins", {}).setdefault(CRI_PLUGINS.get(config.get("version", 2), CRI_PLUGINS[3]), {})
    section = plugin.setdefault("containerd", {})
    runtimes = section.setdefault("runtimes", {})
    section["default_runtime_name"] = "ascend" if binary else "runc"
    runtimes.pop("ascend", None)
    if binary:
        without_runc = {"runtime_type": V2_SHIM, "options": {"SystemdCgroup": True}}
        runtimes["ascend"] = copy.deepcopy(runtimes.get("runc", without_runc))
        runtimes["ascend"].setdefault("options", {})["BinaryName"] = binary


def _edit_runc_handler(config, binary):
    """Creates no table: one that is absent raises KeyError."""
    runc = config["plugins"][CRI_PLUGINS[2]]["containerd"]["runtimes"]["runc"]
    if Path("/sys/fs/cgroup/cgroup.controllers").exists():
        runc["options"]["BinaryName"] = binary or ""
        return
    system = platform.freedesktop_os_release()
    keeps_v2_shim = (system["ID"], system.get("VERSION_ID")) == ("openEuler", "24.03")
    config["plugins"][V1_SHIM]["runtime"] = binary or "runc"
    runc["runtime_type"] = V1_SHIM if binary and not keeps_v2_shim else V2_SHIM


def _toml_lines(table, path):
    indent = "  " * len(path)
    for key, value in sorted(table.items()):
        if not isinstance(value, dict):
            yield f"{indent}{_toml_key(key)} = {_toml_value(value)}"
    for key, value in sorted(table.items()):
        if isinstance(value, dict):
            yield f"\n{indent}[{'.'.join(map(_toml_key, [*path, key]))}]"
            yield from _toml_lines(value, [*path, key])


def _toml_key(key):
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else json.dumps(key)


def _toml_value(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_toml_key(key)} = {_toml_value(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml_value, value)) + "]"
    return json.dumps(value)
