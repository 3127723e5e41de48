"""Writes our labels and our taint to Nodes, and Node names to our NodeFeatureRule."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor

from ..model import PREFIX
from ..plan.labels import Marks, feature_rule, rule_without
from .client import Kube, retry_conflicts
from .read import RULE_NAME, RULES, read_node
from .state import Node, record_annotation

PARALLEL_REQUESTS = 4
TAINT = {"key": PREFIX + "maintenance", "effect": "NoSchedule"}


def apply(kube: Kube, marks: dict[str, Marks], known: dict[str, Node] | None = None) -> dict[str, Node]:
    """`known` are Nodes as they were read earlier, which spares a read for each. It returns those that it changed."""
    labelled = {name: item.labels for name, item in marks.items() if item.labels}
    with ThreadPoolExecutor(PARALLEL_REQUESTS) as pool:
        nodes = list(pool.map(lambda name: _label(kube, name, labelled[name], (known or {}).get(name)), labelled))
    additions = {name: item.devices for name, item in marks.items() if item.devices}
    if additions:
        retry_conflicts(lambda: _extend_rule(kube, additions))
    return {node.name: node for node in nodes}


def _label(kube: Kube, name: str, labels: dict[str, str], known: Node | None) -> Node:
    """The Node remembers which labels are ours, so that only those are ever removed."""
    candidates = [known] if known else []

    def change() -> Node:
        node = candidates.pop() if candidates else read_node(kube, name)
        added = sorted({*node.record("labels").get("added", []), *(key for key in labels if key not in node.labels)})
        metadata = {"labels": labels, "annotations": record_annotation("labels", {"added": added})}
        return Node.of(kube.patch(f"/api/v1/nodes/{name}", {"metadata": metadata | {"resourceVersion": node.version}}))

    return retry_conflicts(change)


def _extend_rule(kube: Kube, additions: dict[str, list[dict[str, str]]]) -> None:
    current = kube.get(f"{RULES}/{RULE_NAME}")
    rule = feature_rule(current, additions)
    if current:
        kube.request("PUT", f"{RULES}/{RULE_NAME}", rule)
    else:
        kube.create(RULES, rule)


def close_rule(kube: Kube, node: str) -> None:
    def change() -> None:
        current = kube.get(f"{RULES}/{RULE_NAME}")
        if current and (rule := rule_without(current, node)) != current:
            kube.request("PUT", f"{RULES}/{RULE_NAME}", rule)

    retry_conflicts(change)


def set_taint(kube: Kube, name: str, present: bool) -> None:
    """A cordon does not keep DaemonSet pods away; this does, for those that do not tolerate everything."""

    def change() -> None:
        node = kube.get(f"/api/v1/nodes/{name}")
        old = node["spec"].get("taints", [])
        new = [taint for taint in old if taint["key"] != TAINT["key"]] + [TAINT] * present
        if len(new) != len(old):
            version = {"resourceVersion": node["metadata"]["resourceVersion"]}
            kube.patch(f"/api/v1/nodes/{name}", {"metadata": version, "spec": {"taints": new}})

    retry_conflicts(change)


def forget(kube: Kube, name: str) -> None:
    """Take off the labels that we added and our records. A claim, and the user's skip label, stay."""
    node = read_node(kube, name)
    labels = {*node.record("labels").get("added", []), *(key for key in node.labels if key.startswith(PREFIX))}
    kept = {PREFIX + "maintenance", PREFIX + "skip"}
    annotations = {key for key in node.annotations if key.startswith(PREFIX)}
    metadata = {"labels": dict.fromkeys(labels - kept), "annotations": dict.fromkeys(annotations - kept)}
    kube.patch(f"/api/v1/nodes/{name}", {"metadata": metadata})
