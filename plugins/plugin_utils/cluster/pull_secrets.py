"""Gives the components' pods the user's pull secrets. No vendor's chart or form has a documented key for them."""

from __future__ import annotations

from ..model import OURS, Json
from ..plan.context import Choices
from ..settings import FleetSettings
from . import pods
from .client import Kube, KubeError
from .read import read_workloads
from .state import is_ours, query


def copy_to(kube: Kube, settings: FleetSettings, namespace: str) -> bool:
    changed = False
    for name in settings.image_pull_secrets:
        source = kube.get(f"/api/v1/namespaces/{settings.pull_secrets_namespace}/secrets/{name}")
        path = f"/api/v1/namespaces/{namespace}/secrets"
        present = kube.get(f"{path}/{name}")
        if source and not present:
            changed |= _create(
                kube, path, {"metadata": {"name": name, "labels": OURS}, "type": source["type"], "data": source["data"]}
            )
        elif source and is_ours(present) and present["data"] != source["data"]:
            changed = bool(kube.patch(f"{path}/{name}", {"data": source["data"]}))
    return changed


def _create(kube: Kube, path: str, secret: Json) -> bool:
    try:
        return bool(kube.create(path, secret))
    except KubeError as error:
        # Another node's task was quicker.
        if error.status != 409:
            raise
        return False


def share(kube: Kube, choices: Choices) -> bool:
    """Called while we wait, as an operator makes its workloads only when a node is ready for them."""
    settings = choices.settings
    if not settings.image_pull_secrets:
        return False
    components = {key for key, on in choices.switches.items() if on} | {"operator", "feature_discovery"}
    workloads = [
        item
        for item in read_workloads(kube)
        if item.revision
        or (
            choices.ascend
            and settings.operator_delivery != "managed"
            and (item.component in components or item.helm_release == "node-feature-discovery")
        )
    ]
    changed = False
    for namespace in {item.namespace for item in workloads}:
        here = [item for item in workloads if item.namespace == namespace]
        changed |= copy_to(kube, settings, namespace)
        for account in {item.service_account for item in here if item.component != "nfd"}:
            changed |= _attach(
                kube, f"/api/v1/namespaces/{namespace}/serviceaccounts/{account}", settings.image_pull_secrets
            )
        # A pod takes its account's secrets when it is made, so one that came first and cannot start is made again.
        for pod in kube.items(f"/api/v1/namespaces/{namespace}/pods", fieldSelector="status.phase=Pending"):
            if pods.belongs_to(pod, here) and not query("spec.imagePullSecrets", pod):
                kube.delete(pods.path_of(pod))
    return changed


def _attach(kube: Kube, path: str, names: list[str]) -> bool:
    account = kube.get(path)
    present = account.get("imagePullSecrets", [])
    absent = [{"name": name} for name in names if {"name": name} not in present]
    return bool(account and absent and kube.patch(path, {"imagePullSecrets": present + absent}))
