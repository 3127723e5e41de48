"""The validation pod: what it is, and what its output proves."""

from __future__ import annotations

from collections.abc import Callable

from .cluster import pods
from .cluster.client import Kube, KubeError
from .cluster.state import query
from .model import OURS, PREFIX, Json, Problem
from .plan.charts import in_registry
from .settings import Settings

LABELS = {**OURS, PREFIX + "validation": "true"}
GUIDE_IMAGE = "ascendai/pytorch:ubuntu-python3.8-cann8.0.rc1.beta1-pytorch2.1.0"
CORDON = {"key": "node.kubernetes.io/unschedulable", "operator": "Exists"}


def image_of(settings: Settings) -> str:
    return settings.validation_image or in_registry(GUIDE_IMAGE, settings.fleet.image_registry)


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
            "generateName": "npuops-validation-",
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
    here = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node]}]}
    affinity = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [here]}}}
    resources = {"limits": {**limits, "cpu": "500m", "memory": "256Mi"}, "requests": {"cpu": "10m", "memory": "32Mi"}}
    tolerations = [CORDON, *settings.validation_tolerations]
    return definition(settings, script, resources, {"affinity": affinity, "tolerations": tolerations, **placement})


def remove_leftovers(kube: Kube, namespace: str, node: str) -> None:
    for pod in kube.items(f"/api/v1/namespaces/{namespace}/pods", labelSelector=PREFIX + "validation"):
        if node in query("spec.affinity.nodeAffinity.*[].nodeSelectorTerms[].matchFields[].values[] || `[]`", pod):
            kube.delete(pods.path_of(pod))


class Trial:
    """One pod, from its creation to its output."""

    def __init__(self, kube: Kube, pod: Json, judge: Callable[[str], list[Problem]]) -> None:
        self._kube, self._pod, self._judge = kube, pod, judge
        self._path = ""

    def look(self) -> list[Problem]:
        fix = "check npu_validation_image, npu_validation_pull_secret, npu_validation_tolerations and the runtime"
        try:
            self._path = self._path or pods.path_of(
                self._kube.create("/api/v1/namespaces/{namespace}/pods".format_map(self._pod["metadata"]), self._pod)
            )
        except KubeError as error:
            # An operator may not have made its RuntimeClass yet.
            if "RuntimeClass" not in str(error):
                raise
            return [Problem("validation-pod", str(error), "a pod that runs", fix)]
        pod = self._kube.get(self._path)
        ran = query("status.containerStatuses[0].state.terminated.containerID", pod)
        if ran:
            output = self._kube.request("GET", f"{self._path}/log", limitBytes=2**20).decode(errors="replace")
            return self._judge(output or pods.describe(pod))
        found = pods.describe(pod) + self._last_warning(pod) if pod else "the pod was deleted"
        if not pod or query("status.phase", pod) == "Failed":
            # A kubelet that has just started refuses a pod until its device plugin is back.
            self._kube.delete(self._path)
            self._path = ""
        return [Problem("validation-pod", found, "a pod that runs", fix)]

    def close(self) -> None:
        if self._path:
            self._kube.delete(self._path)

    def _last_warning(self, pod: Json) -> str:
        metadata = pod["metadata"]
        selector = f"involvedObject.uid={metadata['uid']},type=Warning"
        events = self._kube.items(f"/api/v1/namespaces/{metadata['namespace']}/events", fieldSelector=selector)
        return "".join(f" ({event['message']})" for event in events[-1:])
