"""ascend-runtime-containerd's init container: install the runtime and give containerd a handler for it, once."""

import json
import os
import sys
import tomllib
from pathlib import Path

import node

CONFIG = Path("/etc/containerd/config.toml")
BINARY = Path("/usr/local/Ascend/Ascend-Docker-Runtime/ascend-docker-runtime")
CRI = "io.containerd.grpc.v1.cri"

handler = os.environ["RUNTIME_HANDLER"]
if not BINARY.exists():
    node.run(sys.executable, node.HOST_STANDINS / "install_runtime.py")

text = CONFIG.read_text()
runtimes = tomllib.loads(text)["plugins"][CRI].get("containerd", {}).get("runtimes", {})
if handler not in runtimes:
    # Any runtimes table replaces containerd's built-in one, so runc must then be spelt out too.
    added = {} if "runc" in runtimes else {"runc": {}}
    added[handler] = runtimes.get("runc", {}).get("options", {}) | {"BinaryName": str(BINARY)}
    for name, options in added.items():
        table = f'plugins."{CRI}".containerd.runtimes.{name}'
        text += f'\n[{table}]\nruntime_type = "io.containerd.runc.v2"\n[{table}.options]\n'
        text += "".join(f"{key} = {json.dumps(value)}\n" for key, value in options.items())
    CONFIG.write_text(text)
    node.record("ascend-runtime-containerd", "restart", "containerd")
    node.run("systemctl", "restart", "containerd")
