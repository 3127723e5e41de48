"""The operator catalog: which versions of npu-operator exist, and what each one brings."""

import json

from . import form, policy
from .acp import SYSTEM_NAMESPACE
from .kinds import CUSTOM, crd, crd_name, manifest

PACKAGE = "npu-operator"
CHANNEL = "alpha"
SOURCE = "platform"
INSTALL_MODES = {"OwnNamespace": True, "SingleNamespace": True, "MultiNamespace": False, "AllNamespaces": True}


def version_key(version):
    return [int(part) for part in version.split(".")]


def csv_name(version):
    return f"{PACKAGE}.v{version}"


def version_of(csv):
    return csv.removeprefix(f"{PACKAGE}.v")


def has_image_driver(version):
    return version_key(version) >= [1, 2, 4]


def has_ctl(state, version):
    return has_image_driver(version) or state.faults.get("form") == "ctl"


def _pushed(state):
    return [package for package in state.published("operator") if package["name"] == PACKAGE]


def versions(state):
    """Oldest first."""
    pushed = [package["version"].removeprefix("v") for package in _pushed(state)]
    return sorted({*state.faults.get("catalog_versions", ["1.2.0"]), *pushed}, key=version_key)


def source(state):
    return next((package["catalog"] for package in _pushed(state)), SOURCE)


def definitions(state, version):
    return [crd("NPUClusterPolicy", policy.SCHEMA), *([crd("NPUOperatorCtl")] if has_ctl(state, version) else [])]


def description(state, version):
    """What a CSV and its PackageManifest entry have in common."""
    example = form.sample() if has_ctl(state, version) else policy.sample()
    kinds = [definition["spec"]["names"]["kind"] for definition in definitions(state, version)]
    owned = [{"kind": k, "name": crd_name(k), "version": CUSTOM[k].api_version.split("/")[1]} for k in kinds]
    return {
        "annotations": {"alm-examples": json.dumps([example])},
        "customresourcedefinitions": {"owned": owned},
        "displayName": "Alauda Build of NPU Operator",
        "installModes": [{"type": mode, "supported": supported} for mode, supported in INSTALL_MODES.items()],
        "version": version,
    }


def reconcile(api, state):
    api.apply(manifest("CatalogSource", source(state), SYSTEM_NAMESPACE, spec={"sourceType": "grpc"}))
    offered = versions(state)
    if not offered:
        if stale := api.get("PackageManifest", PACKAGE, SYSTEM_NAMESPACE):
            api.delete(stale)
        return
    channel = {
        "name": CHANNEL,
        "currentCSV": csv_name(offered[-1]),
        "currentCSVDesc": description(state, offered[-1]),
        "entries": [{"name": csv_name(version), "version": version} for version in reversed(offered)],
    }
    status = {
        "packageName": PACKAGE,
        "catalogSource": source(state),
        "catalogSourceNamespace": SYSTEM_NAMESPACE,
        "defaultChannel": CHANNEL,
        "channels": [channel],
    }
    labels = {"catalog": source(state), "catalog-namespace": SYSTEM_NAMESPACE}
    api.apply(manifest("PackageManifest", PACKAGE, SYSTEM_NAMESPACE, labels, status=status))
