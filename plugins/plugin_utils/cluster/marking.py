"""Writes planned labels to Nodes, and Node names to our NodeFeatureRule."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor

from ..plan.labels import Marks, feature_rule
from .client import Kube, retry_conflicts
from .read import RULE_NAME, RULES, read_node
from .state import record_annotation

PARALLEL_REQUESTS = 4


def apply(kube: Kube, marks: dict[str, Marks]) -> None:
    labelled = {name: item.labels for name, item in marks.items() if item.labels}
    with ThreadPoolExecutor(PARALLEL_REQUESTS) as pool:
        list(pool.map(lambda name: _label(kube, name, labelled[name]), labelled))
    additions = {name: item.devices for name, item in marks.items() if item.devices}
    if additions:
        retry_conflicts(lambda: _extend_rule(kube, additions))


def _label(kube: Kube, name: str, labels: dict[str, str]) -> None:
    """The Node remembers which labels are ours, so that only those are ever removed."""
    node = read_node(kube, name)
    added = sorted({*node.record("labels").get("added", []), *(key for key in labels if key not in node.labels)})
    metadata = {"labels": labels, "annotations": record_annotation("labels", {"added": added})}
    kube.patch(f"/api/v1/nodes/{name}", {"metadata": metadata})


def _extend_rule(kube: Kube, additions: dict[str, list[dict[str, str]]]) -> None:
    current = kube.get(f"{RULES}/{RULE_NAME}")
    rule = feature_rule(current, additions)
    if current:
        kube.request("PUT", f"{RULES}/{RULE_NAME}", rule)
    else:
        kube.create(RULES, rule)
