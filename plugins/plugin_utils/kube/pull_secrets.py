"""Gives the components' pods the user's pull secrets."""

from ..config.settings import FleetSettings
from ..core.names import OURS, Json, is_ours
from . import ownership
from .client import Kube, KubeError
from .cluster import Reference
from .pods import Pod, delete_pod
from .workloads import Workload, pods_of


def copy_to(kube: Kube, settings: FleetSettings, namespace: str) -> bool:
    changes = [copy(kube, name, settings.pull_secrets_namespace, namespace) for name in settings.image_pull_secrets]
    return any(changes)


def copy(kube: Kube, name: str, home: str, namespace: str) -> bool:
    source, path = kube.get(f"/api/v1/namespaces/{home}/secrets/{name}"), f"/api/v1/namespaces/{namespace}/secrets"
    present = kube.get(f"{path}/{name}")
    if source and not present:
        metadata = {"name": name, "labels": OURS}
        return _create(kube, path, {"metadata": metadata, "type": source["type"], "data": source["data"]})
    if source and is_ours(present["metadata"].get("labels", {})) and present["data"] != source["data"]:
        return bool(kube.patch(f"{path}/{name}", {"data": source["data"]}))
    return False


def _create(kube: Kube, path: str, secret: Json) -> bool:
    try:
        ownership.record(kube, f"{path}/{secret['metadata']['name']}", kube.create(path, secret))
    except KubeError as error:
        # Another node's task was quicker.
        if error.status != 409:
            raise
        return False
    return True


def share(kube: Kube, settings: FleetSettings, workloads: list[Workload]) -> bool:
    """Called while we wait, as an operator makes its workloads only when a node is ready for them."""
    changed = False
    for namespace in {item.namespace for item in workloads}:
        here = [item for item in workloads if item.namespace == namespace]
        changed |= copy_to(kube, settings, namespace)
        pending = kube.items(f"/api/v1/namespaces/{namespace}/pods", fieldSelector="status.phase=Pending")
        # A pod is Pending while its init container runs, too, and that may be flashing a card.
        stuck = [pod for pod in map(Pod.of, pending) if not (pod.has_pull_secrets or pod.running)]
        # An operator takes them off its ServiceAccounts again, so those get them only while a pod needs them.
        needy = (item for item in here if item.helm_release or item.revision or pods_of([item], stuck))
        for account in {item.service_account for item in needy if not item.names_pull_secrets}:
            path = f"/api/v1/namespaces/{namespace}/serviceaccounts/{account}"
            changed |= _attach(kube, path, settings.image_pull_secrets)
        # A pod takes its account's secrets when it is made, so one that came first is made again.
        for pod in pods_of(here, stuck):
            delete_pod(kube, pod)
    return changed


def missing(kube: Kube, settings: FleetSettings) -> list[str]:
    path = f"/api/v1/namespaces/{settings.pull_secrets_namespace}/secrets"
    return [name for name in settings.image_pull_secrets if _is_absent(kube, f"{path}/{name}")]


def copies(kube: Kube, workloads: list[Workload]) -> list[Reference]:
    """Those that may go. Outside the components' namespaces, a pod that names one is somebody else's."""
    selector = ",".join(map("=".join, OURS.items()))
    found = (Reference.of("v1", "Secret", item) for item in kube.stream("/api/v1/secrets", labelSelector=selector))
    homes = {item.namespace for item in workloads if item.component}
    return [item for item in found if item.removable and (item.namespace in homes or not _is_used(kube, item))]


def _is_used(kube: Kube, secret: Reference) -> bool:
    return any(
        {"name": secret.name} in pod["spec"].get("imagePullSecrets", [])
        for pod in kube.stream(f"/api/v1/namespaces/{secret.namespace}/pods")
        if not is_ours(pod["metadata"].get("labels", {}))
    )


def _is_absent(kube: Kube, path: str) -> bool:
    """A report's credentials may not read it, which says nothing against it."""
    try:
        return not kube.get(path)
    except KubeError as error:
        if error.status != 403:
            raise
        return False


def _attach(kube: Kube, path: str, names: list[str]) -> bool:
    account = kube.get(path)
    present = account.get("imagePullSecrets", [])
    absent = [{"name": name} for name in names if {"name": name} not in present]
    return bool(account and absent and kube.patch(path, {"imagePullSecrets": present + absent}))
