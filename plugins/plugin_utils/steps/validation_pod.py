"""The validation pod: what it is, and in which forms we try it."""

from contextlib import suppress

from ..config.settings import Settings
from ..core.names import OURS, PREFIX, Json
from ..kube.client import Kube, KubeError
from ..kube.pods import CORDON_TAINT, PODS, Pod, delete_pod
from ..kube.steering import CLOSED_KEY
from ..releases.images import in_registry

LABELS = {**OURS, PREFIX + "validation": "true"}
DEFAULT_IMAGE = "ascendai/pytorch:ubuntu-python3.8-cann8.0.rc1.beta1-pytorch2.1.0"
NAME = "npuops-validation-"
CORDON = {"key": CORDON_TAINT, "operator": "Exists"}
CLOSED = {"key": CLOSED_KEY, "operator": "Exists"}
NOBODY = 65534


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
    tolerations = [CORDON, CLOSED, *settings.validation_tolerations]
    return definition(
        settings, script, resources, {"affinity": _affinity(node), "tolerations": tolerations, **placement}
    )


def restricted(pod: Json, device_group: int | None = None) -> Json:
    """The pod as Pod Security's strictest level wants it. The group lets it open the cards."""
    identity = {"runAsNonRoot": True, "runAsUser": NOBODY, "runAsGroup": NOBODY}
    context: Json = identity | {"seccompProfile": {"type": "RuntimeDefault"}}
    no_privileges = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}
    # The image's own folder may be closed to this user.
    containers = [item | {"securityContext": no_privileges, "workingDir": "/"} for item in pod["spec"]["containers"]]
    context |= {"supplementalGroups": [device_group]} if device_group else {}
    return pod | {"spec": pod["spec"] | {"securityContext": context, "containers": containers}}


def forms(pod: Json, device_group: int | None) -> list[Json]:
    """In the order of trying. Some drivers open their cards only to the image's own user, which is mostly root."""
    return [restricted(pod, device_group), pod]


def remove_leftovers(kube: Kube, node: str) -> None:
    for item in kube.items(PODS, labelSelector=PREFIX + "validation"):
        if item["spec"].get("affinity") == _affinity(node) and is_ours(pod := Pod.of(item)):
            # One in a namespace that these credentials may not touch ends by its own deadline.
            with suppress(KubeError):
                delete_pod(kube, pod)


def _affinity(node: str) -> Json:
    here = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node]}]}
    return {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [here]}}}
