"""Binds a run to one cluster, by a private copy of its kubeconfig as it was at the start."""

import os
from pathlib import Path

import yaml

from ..core.names import Json
from .file_store import FileStore

FILE_KEYS = ("certificate-authority", "client-certificate", "client-key", "tokenFile")
POD_TOKEN = Path("/var/run/secrets/kubernetes.io/serviceaccount/token")


def pinned(store: FileStore, given: str, context: str) -> str:
    """The copy's path. Where no file decides the cluster, or none can be read, the client gets what was given."""
    named = given or os.environ.get("K8S_AUTH_KUBECONFIG", "")
    in_pod = "KUBERNETES_SERVICE_HOST" in os.environ and POD_TOKEN.exists()
    if os.environ.get("K8S_AUTH_HOST") or (in_pod and not (named or context or os.environ.get("K8S_AUTH_CONTEXT"))):
        return given
    copy = store.path(f"kubeconfig {given}")
    with store.locked("kubeconfig"):
        if not copy.exists():
            names = (named or os.environ.get("KUBECONFIG") or "~/.kube/config").split(os.pathsep)
            try:
                merged = _merge([path for name in names if (path := Path(name).expanduser().absolute()).is_file()])
            except OSError, yaml.YAMLError, KeyError, TypeError, AttributeError:
                return given
            if not merged["contexts"]:
                return given
            copy.write_text(yaml.safe_dump(merged))
    return str(copy)


def _merge(paths: list[Path]) -> Json:
    """As kubectl does: the first file that has a name, or a current context, wins."""
    merged: Json = {"apiVersion": "v1", "kind": "Config", "clusters": [], "users": [], "contexts": []}
    for path in paths:
        config = yaml.safe_load(path.read_bytes()) or {}
        if config.get("current-context"):
            merged.setdefault("current-context", config["current-context"])
        for kind in ("cluster", "user", "context"):
            known = {entry["name"] for entry in merged[f"{kind}s"]}
            for entry in (entry for entry in config.get(f"{kind}s") or [] if entry["name"] not in known):
                _anchor(entry.get(kind) or {}, path.parent)
                merged[f"{kind}s"].append(entry)
    return merged


def _anchor(settings: Json, folder: Path) -> None:
    """Paths in a kubeconfig are relative to its own folder."""
    for key in (key for key in FILE_KEYS if settings.get(key)):
        settings[key] = str(folder / settings[key])
    if os.sep in (command := (settings.get("exec") or {}).get("command", "")):
        settings["exec"]["command"] = str(folder / command)
