"""Reads what a pod is, holds and suffers from."""

from __future__ import annotations

from decimal import Decimal

from .. import selectors
from ..model import Json
from .state import Workload, quantity, query

CARD_RESOURCES = ("huawei.com/Ascend", "huawei.com/npu", "huawei.com/vnpu", "cambricon.com/")


def name_of(pod: Json) -> str:
    return "{namespace}/{name}".format_map(pod["metadata"])


def path_of(pod: Json) -> str:
    return "/api/v1/namespaces/{namespace}/pods/{name}".format_map(pod["metadata"])


def labels_of(pod: Json) -> dict[str, str]:
    return dict(pod["metadata"].get("labels", {}))


def controller_of(pod: Json) -> str:
    return str(query("metadata.ownerReferences[?controller].kind | [0]", pod) or "")


def requests_of(pod: Json) -> dict[str, Decimal]:
    """What the scheduler sets aside: the containers' sum, or an init container's if that is more."""

    def each(containers: str) -> list[Json]:
        resources = query(f"spec.{containers}[].resources", pod) or []
        return [
            {key: quantity(text) for key, text in (item.get("limits", {}) | item.get("requests", {})).items()}
            for item in resources
        ]

    main, early = each("containers"), each("initContainers")
    keys = {key for item in main + early for key in item}
    return {
        key: max(
            [sum((item.get(key, Decimal()) for item in main), Decimal()), *(item.get(key, Decimal()) for item in early)]
        )
        for key in keys
    }


def cards_of(pod: Json) -> int:
    return int(sum(amount for key, amount in requests_of(pod).items() if key.startswith(CARD_RESOURCES)))


def has_process(pod: Json, processes: list[Json]) -> bool:
    containers = {text.rpartition("/")[2] for text in query("status.containerStatuses[].containerID", pod) or []}
    return any(process["container"] in containers for process in processes)


def is_ready(pod: Json) -> bool:
    ready = query("status.conditions[?type=='Ready'].status | [0]", pod) == "True"
    return ready and "deletionTimestamp" not in pod["metadata"]


def belongs_to(pod: Json, workloads: list[Workload]) -> bool:
    return any(
        item.namespace == pod["metadata"]["namespace"] and selectors.matches(item.selector, labels_of(pod))
        for item in workloads
    )


def describe(pod: Json) -> str:
    """The most telling thing in a pod's status."""
    statuses = (query("status.initContainerStatuses", pod) or []) + (query("status.containerStatuses", pod) or [])
    details = [
        *query(
            "[?!ready].[state.waiting, state.terminated, lastState.terminated][] | [?reason!='PodInitializing']",
            statuses,
        ),
        *(query("status.conditions[?type=='PodScheduled' && status=='False']", pod) or []),
        pod.get("status", {}),
    ]
    said = (
        ": ".join(filter(None, (item.get("reason"), item.get("message", "").strip()[-600:])))
        for item in details
        if item
    )
    return f"pod {name_of(pod)} is {query('status.phase', pod)}" + "".join(
        f" ({text})" for text in dict.fromkeys(said) if text
    )
