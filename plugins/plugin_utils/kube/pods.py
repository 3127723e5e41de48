"""Pods, as typed values: what each holds, who owns it and what it suffers from."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal

from ..core.names import PREFIX, Json
from .client import Kube, KubeError
from .quantity import quantity

PODS = "/api/v1/pods"
UNFINISHED = "status.phase!=Succeeded,status.phase!=Failed"
CORDON_TAINT = "node.kubernetes.io/unschedulable"
# Our notice: the time from which the pod may be evicted.
EVICT_AFTER = PREFIX + "evict-after"
# They replace a pod at once, and none of its siblings notices.
REPLICA_OWNERS = ("ReplicaSet", "StatefulSet", "ReplicationController")
# The labels and annotations that tie pods of several owners together: Volcano's, the coscheduler's and Kueue's first.
JOB_KEYS = {
    "scheduling.k8s.io/group-name": "PodGroup",
    "scheduling.x-k8s.io/pod-group": "PodGroup",
    "kueue.x-k8s.io/pod-group-name": "PodGroup",
    "jobset.sigs.k8s.io/jobset-name": "JobSet",
    "leaderworkerset.sigs.k8s.io/group-key": "LeaderWorkerSet group",
}


@dataclass(frozen=True)
class Owner:
    kind: str = ""
    name: str = ""
    uid: str = ""

    @classmethod
    def of(cls, metadata: Json) -> Owner:
        """The object's controller; empty if it has none."""
        controllers = [item for item in metadata.get("ownerReferences", []) if item.get("controller")]
        return cls(controllers[0]["kind"], controllers[0]["name"], controllers[0]["uid"]) if controllers else cls()


@dataclass(frozen=True)
class Pod:
    namespace: str
    name: str
    uid: str = ""
    node: str = ""
    labels: dict[str, str] = field(default_factory=dict)
    owner: Owner = Owner()
    # The work that it shares with other pods, such as "AscendJob team/llama". Empty for a replica or a lone pod.
    job: str = ""
    # As Unix times.
    created: float | None = None
    evict_after: float | None = None
    # What the scheduler sets aside for it.
    requests: dict[str, Decimal] = field(default_factory=dict)
    container_names: tuple[str, ...] = ()
    images: tuple[str, ...] = ()
    container_ids: frozenset[str] = frozenset()
    # It is not restarted for ever, so it is work with an end, such as a job.
    runs_to_completion: bool = False
    has_local_data: bool = False
    has_pull_secrets: bool = False
    # Its replacement can land on a cordoned node.
    tolerates_cordon: bool = False
    grace_seconds: int = 30
    phase: str = "Running"
    running: bool = True
    ready: bool = True
    terminating: bool = False
    # What its status says about the containers that are not ready, as "Reason: message".
    troubles: tuple[str, ...] = ()

    @classmethod
    def of(cls, item: Json) -> Pod:
        metadata, spec, status = item["metadata"], item["spec"], item.get("status", {})
        statuses = [*status.get("initContainerStatuses", []), *status.get("containerStatuses", [])]
        conditions = {entry["type"]: entry for entry in status.get("conditions", [])}
        terminating = "deletionTimestamp" in metadata
        ready = conditions.get("Ready", {}).get("status") == "True" and not terminating
        every_container = [*statuses, *status.get("ephemeralContainerStatuses", [])]
        containers = [*spec.get("initContainers", []), *spec["containers"]]
        return cls(
            namespace=metadata["namespace"],
            name=metadata["name"],
            uid=metadata.get("uid", ""),
            node=spec.get("nodeName", ""),
            labels=metadata.get("labels", {}),
            owner=Owner.of(metadata),
            job=_job_of(metadata),
            created=_moment(metadata.get("creationTimestamp", "")),
            evict_after=_moment(metadata.get("annotations", {}).get(EVICT_AFTER, "")),
            requests=requests_of(spec),
            container_names=tuple(entry["name"] for entry in containers),
            images=tuple(entry.get("image", "") for entry in containers),
            container_ids=frozenset(entry.get("containerID", "").rpartition("/")[2] for entry in every_container)
            - {""},
            runs_to_completion=spec.get("restartPolicy", "Always") != "Always",
            has_local_data=any("emptyDir" in volume for volume in spec.get("volumes", [])),
            has_pull_secrets=bool(spec.get("imagePullSecrets")),
            tolerates_cordon=any(map(_covers_cordon, spec.get("tolerations", []))),
            grace_seconds=metadata.get("deletionGracePeriodSeconds", spec.get("terminationGracePeriodSeconds", 30)),
            phase=status.get("phase", "Pending"),
            running=any("running" in entry.get("state", {}) for entry in statuses),
            ready=ready,
            terminating=terminating,
            troubles=() if ready else _troubles(status, statuses, conditions.get("PodScheduled", {})),
        )

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"

    @property
    def path(self) -> str:
        return f"/api/v1/namespaces/{self.namespace}/pods/{self.name}"

    @property
    def bound_to_node(self) -> bool:
        """It is a DaemonSet's pod or a static pod, which no drain moves."""
        return self.owner.kind in ("DaemonSet", "Node")

    def requested(self, prefixes: tuple[str, ...]) -> int:
        return int(sum(amount for key, amount in self.requests.items() if key.startswith(prefixes)))

    def describe(self) -> str:
        return f"pod {self} is {self.phase}" + "".join(f" ({text})" for text in self.troubles)


def requests_of(spec: Json) -> dict[str, Decimal]:
    """The sum of the containers and the sidecars, or an init container's request if that is more."""
    lasting: defaultdict[str, Decimal] = defaultdict(Decimal)
    peak: defaultdict[str, Decimal] = defaultdict(Decimal)
    for kind in ("initContainers", "containers"):
        for container in spec.get(kind, []):
            resources = container.get("resources", {})
            lasts = kind == "containers" or container.get("restartPolicy") == "Always"
            for key, text in (resources.get("limits", {}) | resources.get("requests", {})).items():
                total = lasting[key] + quantity(text)
                peak[key] = max(peak[key], total)
                if lasts:
                    lasting[key] = total
    return dict(peak)


def _job_of(metadata: Json) -> str:
    owner, marks = Owner.of(metadata), metadata.get("labels", {}) | metadata.get("annotations", {})
    if owner.kind in ("DaemonSet", "Node", "ReplicaSet"):
        return ""
    # Volcano makes a group for each owner that has none, and names it after the owner's UID.
    groups = ((kind, marks[key]) for key, kind in JOB_KEYS.items() if key in marks)
    named = (group for group in groups if not (owner.uid and owner.uid in group[1]) and group[1] != owner.name)
    kind, name = next(named, ("", "") if owner.kind in REPLICA_OWNERS else (owner.kind, owner.name))
    return f"{kind} {metadata['namespace']}/{name}" if kind else ""


def _moment(text: str) -> float | None:
    with suppress(ValueError, OverflowError):
        return datetime.fromisoformat(text).timestamp() if text else None
    return None


def _covers_cordon(toleration: Json) -> bool:
    return toleration.get("key", "") in ("", CORDON_TAINT) and toleration.get("effect", "") in ("", "NoSchedule")


def _troubles(status: Json, statuses: list[Json], scheduled: Json) -> tuple[str, ...]:
    details = [
        detail
        for entry in statuses
        if not entry.get("ready")
        for detail in (*entry.get("state", {}).values(), *entry.get("lastState", {}).values())
        if detail.get("reason") != "PodInitializing"
    ]
    details += [scheduled] if scheduled.get("status") == "False" else []
    said = (
        ": ".join(filter(None, (item.get("reason"), item.get("message", "").strip()[-600:])))
        for item in [*details, status]
    )
    return tuple(text for text in dict.fromkeys(said) if text)


def read_pods(kube: Kube, node: str) -> list[Pod]:
    return [Pod.of(item) for item in kube.stream(PODS, fieldSelector=f"spec.nodeName={node},{UNFINISHED}")]


def read_pods_in(kube: Kube, namespace: str, selector: str = "") -> list[Pod]:
    path = f"/api/v1/namespaces/{namespace}/pods"
    return [Pod.of(item) for item in kube.stream(path, labelSelector=selector, fieldSelector=UNFINISHED)]


def read_pods_by_node(kube: Kube, nodes: Iterable[str]) -> dict[str, list[Pod]]:
    """One listing serves many nodes."""
    found: dict[str, list[Pod]] = {name: [] for name in nodes}
    for item in kube.stream(PODS, fieldSelector=UNFINISHED):
        if item["spec"].get("nodeName") in found:
            found[item["spec"]["nodeName"]].append(Pod.of(item))
    return found


def delete_pod(kube: Kube, pod: Pod) -> None:
    kube.delete(pod.path, uid=pod.uid)


def evict_pod(kube: Kube, namespace: str, name: str, uid: str, dry_run: bool = False) -> None:
    """It is sent once, as a refusal is an answer. A pod that has gone is no error."""
    metadata, options = {"name": name, "namespace": namespace}, {"preconditions": {"uid": uid}}
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": metadata, "deleteOptions": options}
    query = {"dryRun": "All"} if dry_run else {}
    try:
        kube.once().request("POST", f"/api/v1/namespaces/{namespace}/pods/{name}/eviction", eviction, **query)
    except KubeError as error:
        if error.status not in (404, 409):
            raise
