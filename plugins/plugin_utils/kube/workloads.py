"""DaemonSets and Deployments, and which of them are a vendor's components."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from ..core.names import PREFIX, Json
from . import ownership
from .client import Kube
from .pods import Pod

HELM_RELEASE = "meta.helm.sh/release-name"
REVISION = PREFIX + "revision"
# In a workload that is only foreseen.
UNKNOWN_IMAGE = "unknown"


@dataclass(frozen=True)
class Component:
    """Anybody can give a workload any name. So a name counts only together with the image or the installer."""

    key: str
    # Patterns for the workload's name, and for the whole last part of its image's name.
    workload: str
    image: str
    # The Helm releases and the kinds of owner that install it. We may install any.
    installers: tuple[str, ...] = ()
    # It runs on the nodes with cards, and keeps their devices open.
    opens_cards: bool = False
    # It installs the driver. Restarting it would install again.
    installs_driver: bool = False
    # The provisioning itself needs it. Evicted from the only node that it fits, it could never come back.
    stays: bool = False


@dataclass(frozen=True)
class Workload:
    kind: str
    namespace: str
    name: str
    # The key of a Component; empty for a user's workload.
    component: str
    desired: int
    ready: int
    selector: Json = field(default_factory=dict)
    service_account: str = "default"
    helm_release: str = ""
    images: list[str] = field(default_factory=list)
    # A digest of the definition, on a workload that we made.
    revision: str = ""
    pod_labels: dict[str, str] = field(default_factory=dict)
    # Why we may not remove a workload that has a revision.
    stays: str = ""
    # Its pods' metadata and spec, for a component.
    template: Json = field(default_factory=lambda: {"spec": {"containers": []}})

    @classmethod
    def of(cls, kind: str, item: Json, components: Sequence[Component]) -> Workload:
        metadata, status, template = item["metadata"], item.get("status") or {}, item["spec"]["template"]
        annotations, daemon = metadata.get("annotations") or {}, kind == "DaemonSet"
        images = [container["image"] for container in template["spec"]["containers"]]
        early_images = [container["image"] for container in template["spec"].get("initContainers") or []]
        installers = {annotations.get(HELM_RELEASE), *(owner["kind"] for owner in metadata.get("ownerReferences", []))}
        named = [item for item in components if re.search(item.workload, metadata["name"])]
        image_names = {re.split("[:@]", image.rpartition("/")[2])[0] for image in images + early_images}
        # Those of the right name come first, as two components can share an image.
        matches = [
            *(item for item in named if REVISION in annotations or installers.intersection(item.installers)),
            *(item for item in (*named, *components) if any(re.fullmatch(item.image, name) for name in image_names)),
        ]
        return cls(
            kind=kind,
            namespace=metadata["namespace"],
            name=metadata["name"],
            component=matches[0].key if matches else "",
            desired=status.get("desiredNumberScheduled", 0) if daemon else item["spec"].get("replicas", 1),
            ready=status.get("numberReady" if daemon else "readyReplicas", 0),
            selector=item["spec"]["selector"],
            service_account=template["spec"].get("serviceAccountName") or "default",
            helm_release=annotations.get(HELM_RELEASE, ""),
            images=images,
            revision=annotations.get(REVISION, ""),
            pod_labels=template.get("metadata", {}).get("labels", {}),
            stays=ownership.why_it_stays(item) if REVISION in annotations else "",
            template=template if matches else {},
        )

    def __str__(self) -> str:
        return f"{self.kind} {self.namespace}/{self.name}"

    @property
    def names_pull_secrets(self) -> bool:
        return bool(self.template.get("spec", {}).get("imagePullSecrets"))

    def owns(self, pod: Pod) -> bool:
        """By the pod's owner, as any pod can carry a workload's labels."""
        if pod.namespace != self.namespace:
            return False
        if self.kind == "DaemonSet":
            return (pod.owner.kind, pod.owner.name) == (self.kind, self.name)
        return (pod.owner.kind, pod.owner.name.rpartition("-")[0]) == ("ReplicaSet", self.name)


def read_workloads(kube: Kube, components: Sequence[Component]) -> list[Workload]:
    return [
        Workload.of(kind, item, components)
        for kind in ("DaemonSet", "Deployment")
        for item in kube.stream(f"/apis/apps/v1/{kind.lower()}s")
    ]


def pods_of(workloads: Iterable[Workload], pods: Iterable[Pod]) -> list[Pod]:
    owners = list(workloads)
    return [pod for pod in pods if any(workload.owns(pod) for workload in owners)]
