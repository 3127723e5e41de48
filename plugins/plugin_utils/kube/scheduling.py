"""The scheduler's rules for which Nodes a pod may run on."""

from ..core import selectors
from ..core.names import PREFIX, Json
from .nodes import Node


def is_tolerated(taint: Json, tolerations: list[Json]) -> bool:
    return taint["effect"] == "PreferNoSchedule" or any(
        item.get("key") in (None, "", taint["key"])
        and item.get("effect") in (None, "", taint["effect"])
        and (item.get("operator") == "Exists" or item.get("value", "") == taint.get("value", ""))
        for item in tolerations
    )


def site_taints(node: Node, tolerations: list[Json]) -> list[Json]:
    """Those that keep such a pod away for good. Kubernetes' own pass by themselves, and so do ours."""
    lasting = (item for item in node.taints if not item["key"].startswith(("node.kubernetes.io/", PREFIX)))
    return [item for item in lasting if not is_tolerated(item, tolerations)]


def describe_taint(taint: Json) -> str:
    return "=".join(filter(None, (taint["key"], taint.get("value")))) + f":{taint['effect']}"


def required_terms(spec: Json) -> list[Json]:
    """A Node must match one of them, if there are any."""
    affinity = (spec.get("affinity") or {}).get("nodeAffinity") or {}
    return (affinity.get("requiredDuringSchedulingIgnoredDuringExecution") or {}).get("nodeSelectorTerms") or []


def matches(term: Json, name: str, labels: dict[str, str]) -> bool:
    by_name = {"matchExpressions": term.get("matchFields", [])}
    return selectors.matches(term, labels) and selectors.matches(by_name, {"metadata.name": name})


def selects(spec: Json, name: str, labels: dict[str, str], still_to_come: tuple[str, ...] = ()) -> bool:
    """A label that starts with one of `still_to_come`, and is not there yet, counts as matching."""

    def is_known(key: str) -> bool:
        return key in labels or not key.startswith(still_to_come)

    wanted = {key: value for key, value in (spec.get("nodeSelector") or {}).items() if is_known(key)}
    terms = [
        term | {"matchExpressions": [item for item in term.get("matchExpressions", []) if is_known(item["key"])]}
        for term in required_terms(spec)
    ]
    return wanted.items() <= labels.items() and any(matches(term, name, labels) for term in terms or [{}])
