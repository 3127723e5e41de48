"""The validation pod: what it is, and what its output proves."""

import uuid
from collections.abc import Callable
from contextlib import suppress

from ..config.settings import Settings
from ..core.findings import Problem, as_evidence
from ..core.names import OURS, PREFIX, Json
from ..kube.client import Kube, KubeError
from ..kube.pods import CORDON_TAINT, Pod, delete_pod
from ..releases.images import in_registry

LABELS = {**OURS, PREFIX + "validation": "true"}
DEFAULT_IMAGE = "ascendai/pytorch:ubuntu-python3.8-cann8.0.rc1.beta1-pytorch2.1.0"
NAME = "npuops-validation-"
CORDON = {"key": CORDON_TAINT, "operator": "Exists"}
# The exit codes of SIGKILL and SIGTERM.
STOPPED = (137, 143)
# The engine found the image, and could not start a container from it.
START_ERRORS = ("StartError", "RunContainerError", "CreateContainerError", "ContainerCannotRun")


def is_ours(pod: Pod) -> bool:
    """A user's copy of it has another name or an owner."""
    return LABELS.items() <= pod.labels.items() and pod.name.startswith(NAME) and not pod.owner.kind


def image_of(settings: Settings) -> str:
    return settings.validation_image or in_registry(DEFAULT_IMAGE, settings.fleet.image_registry)


def definition(settings: Settings, script: str, resources: Json, placement: Json) -> Json:
    """`placement` holds the fields of the pod's spec that decide where and how it runs."""
    secrets = [*settings.fleet.image_pull_secrets, *filter(None, [settings.validation_pull_secret])]
    container = {
        "name": "check",
        "image": image_of(settings),
        "imagePullPolicy": "IfNotPresent",
        "command": ["/bin/sh", "-c", script],
        "resources": resources,
    }
    return {
        "metadata": {
            "namespace": settings.fleet.validation_namespace,
            "labels": LABELS,
        },
        "spec": {
            "containers": [container],
            "restartPolicy": "Never",
            "automountServiceAccountToken": False,
            # If we are killed, the pod must not keep the cards.
            "activeDeadlineSeconds": settings.verify_timeout,
            "terminationGracePeriodSeconds": 0,
            "imagePullSecrets": [{"name": name} for name in secrets],
            **{key: value for key, value in placement.items() if value},
        },
    }


def for_node(settings: Settings, script: str, node: str, limits: dict[str, int], **placement: str) -> Json:
    resources = {"limits": {**limits, "cpu": "500m", "memory": "256Mi"}, "requests": {"cpu": "10m", "memory": "32Mi"}}
    tolerations = [CORDON, *settings.validation_tolerations]
    return definition(
        settings, script, resources, {"affinity": _affinity(node), "tolerations": tolerations, **placement}
    )


def remove_leftovers(kube: Kube, namespace: str, node: str) -> None:
    for item in kube.items(f"/api/v1/namespaces/{namespace}/pods", labelSelector=PREFIX + "validation"):
        if item["spec"].get("affinity") == _affinity(node) and is_ours(pod := Pod.of(item)):
            delete_pod(kube, pod)


def _affinity(node: str) -> Json:
    here = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node]}]}
    return {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [here]}}}


class Trial:
    """One pod, from its creation to its output."""

    def __init__(self, kube: Kube, definition: Json, judge: Callable[[str], list[Problem]]) -> None:
        self._kube, self._definition, self._judge = kube, definition, judge
        self._namespace = f"/api/v1/namespaces/{definition['metadata']['namespace']}"
        self._name, self._created = "", False

    @property
    def _path(self) -> str:
        return f"{self._namespace}/pods/{self._name}"

    def look(self) -> list[Problem]:
        fix = "check npu_validation_image, npu_validation_pull_secret, npu_validation_tolerations and the runtime"
        if refusal := self._create():
            return [Problem("validation-pod", refusal, "a pod that runs", fix)]
        item = self._kube.get(self._path)
        if not item:
            self.close()
            return [Problem("validation-pod", "the pod was deleted", "a pod that runs", fix)]
        pod, states = (
            Pod.of(item),
            [entry.get("state", {}) for entry in item.get("status", {}).get("containerStatuses", [])],
        )
        # A container that somebody or a reboot stopped says nothing about the cards.
        stopped = pod.terminating or any(state.get("terminated", {}).get("exitCode") in STOPPED for state in states)
        if not stopped and any(state.get("terminated", {}).get("containerID") for state in states):
            output = str(self._kube.request("GET", f"{self._path}/log", limitBytes=2**20))
            return as_evidence(self._judge(output or pod.describe()))
        found = pod.describe() + self._last_warning(pod)
        if pod.phase == "Failed":
            # A kubelet that has just started refuses a pod until its device plugin is back.
            self.close()
        cannot_start = any(trouble.startswith(START_ERRORS) for trouble in pod.troubles) or "OCI runtime" in found
        return [Problem("validation-pod", found, "a pod that runs", fix, evidence=cannot_start)]

    def _create(self) -> str:
        """Returns why the pod cannot be made yet. We name it, so that a repeated request makes no second one."""
        if not self._created:
            self._name = self._name or NAME + uuid.uuid4().hex[:8]
            metadata = self._definition["metadata"] | {"name": self._name}
            try:
                self._kube.create(f"{self._namespace}/pods", self._definition | {"metadata": metadata})
            except KubeError as error:
                # An operator may not have made its RuntimeClass yet.
                if "RuntimeClass" in str(error):
                    return str(error)
                if error.status != 409:
                    raise
            self._created = True
        return ""

    def close(self) -> None:
        """A pod that cannot be deleted now ends by its own deadline, and the next run removes it."""
        if self._name:
            with suppress(KubeError):
                self._kube.delete(self._path)
        self._name, self._created = "", False

    def _last_warning(self, pod: Pod) -> str:
        events = self._kube.items(
            f"{self._namespace}/events", fieldSelector=f"involvedObject.uid={pod.uid},type=Warning"
        )
        return "".join(f" ({event['message']})" for event in events[-1:])
