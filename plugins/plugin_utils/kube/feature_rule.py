"""Our NodeFeatureRule, which gives NFD's label for a PCI device to the Nodes that it names, and to no other."""

import copy

from ..core.names import OURS, Json
from .client import Kube, retry_conflicts
from .ownership import MADE
from .records import PCI_KEYS, device_label

RULES = "/apis/nfd.k8s-sigs.io/v1alpha1/nodefeaturerules"
NFD_PREFIX = "feature.node.kubernetes.io/"


def rule_name(vendor: str) -> str:
    return f"npuops-{vendor}"


def nodes_named(rule: Json) -> dict[str, frozenset[str]]:
    """By the device's label."""
    return {entry["name"]: frozenset(_names_in(entry)) for entry in rule.get("spec", {}).get("rules") or []}


def _names_in(entry: Json) -> list[str]:
    expressions = [feature.get("matchExpressions", {}) for feature in entry.get("matchFeatures", [])]
    return [name for expression in expressions for name in expression.get("nodename", {}).get("value", [])]


def with_nodes(current: Json, vendor: str, additions: dict[str, list[dict[str, str]]]) -> Json:
    entries = {entry["name"]: entry for entry in current.get("spec", {}).get("rules") or []}
    devices, named = (
        {device_label(device): device for wanted in additions.values() for device in wanted},
        nodes_named(current),
    )
    for label, device in devices.items():
        names = {*named.get(label, ()), *(name for name, wanted in additions.items() if device in wanted)}
        alias = device_label(device | {"vendor": device.get("labelled_as", device["vendor"])})
        entries[label] = {
            "name": label,
            "labels": {NFD_PREFIX + label: "true", NFD_PREFIX + alias: "true"},
            "matchFeatures": [
                {
                    "feature": "pci.device",
                    "matchExpressions": {key: {"op": "In", "value": [device[key]]} for key in PCI_KEYS},
                },
                {"feature": "system.name", "matchExpressions": {"nodename": {"op": "In", "value": sorted(names)}}},
            ],
        }
    return {
        "apiVersion": "nfd.k8s-sigs.io/v1alpha1",
        "kind": "NodeFeatureRule",
        "metadata": current.get("metadata") or {"name": rule_name(vendor), "labels": OURS},
        "spec": {"rules": [entries[name] for name in sorted(entries)]},
    }


def without_node(current: Json, node: str) -> Json:
    rule = copy.deepcopy(current)
    for entry in list(rule["spec"]["rules"]):
        names = entry["matchFeatures"][1]["matchExpressions"]["nodename"]["value"]
        if node in names:
            names.remove(node)
        if not names:
            rule["spec"]["rules"].remove(entry)
    return rule


def add_nodes(kube: Kube, vendor: str, additions: dict[str, list[dict[str, str]]]) -> None:
    def change() -> None:
        current = kube.get(f"{RULES}/{rule_name(vendor)}")
        rule = with_nodes(current, vendor, additions)
        if not current:
            made = kube.create(RULES, rule)
            made["metadata"]["annotations"] = {MADE: made["metadata"]["uid"]}
            kube.request("PUT", f"{RULES}/{rule_name(vendor)}", made)
        elif rule["spec"] != current["spec"]:
            kube.request("PUT", f"{RULES}/{rule_name(vendor)}", rule)

    retry_conflicts(change)


def remove_node(kube: Kube, vendor: str, node: str) -> None:
    def change() -> None:
        current = kube.get(f"{RULES}/{rule_name(vendor)}")
        if current and (rule := without_node(current, node)) != current:
            kube.request("PUT", f"{RULES}/{rule_name(vendor)}", rule)

    retry_conflicts(change)
