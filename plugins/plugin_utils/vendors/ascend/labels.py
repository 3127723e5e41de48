"""Plans Node labels, and the gate that keeps the vendors' pods off a node until it is ready for them."""

from __future__ import annotations

import copy
import re
from dataclasses import dataclass, field

from ..chips import RESOURCES, VENDOR_IDS, Hardware
from ..cluster.read import RULE_NAME
from ..cluster.state import NFD_PREFIX, Cluster, Node, query
from ..model import OURS, PREFIX, Json, Plan
from ..settings import FleetSettings
from .context import Target

MASTER = {"masterselector": "dls-master-node"}
WORKER = {"workerselector": "dls-worker-node"}
HOST_ARCH = {"aarch64": "huawei-arm", "x86_64": "huawei-x86"}
ACCELERATOR_LABEL = re.compile(rf"{NFD_PREFIX}pci-1200_({'|'.join(VENDOR_IDS)})(_d\w{{3}})?\.present")
MLU_CONFIG = PREFIX + "mlu-config"
OPERATOR_PRESENT = "openfuyao.com/npu.present"


@dataclass(frozen=True)
class Marks:
    """What to add for one Node: labels, and the PCI devices for which our NodeFeatureRule is to name it."""

    labels: dict[str, str] = field(default_factory=dict)
    devices: list[dict[str, str]] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.labels or self.devices)

    def __or__(self, other: Marks) -> Marks:
        return Marks(self.labels | other.labels, self.devices + other.devices)

    def __str__(self) -> str:
        pairs = [f"{key}={value}" for key, value in self.labels.items()]
        return ", ".join(pairs + [f"{device_label(device)} (through NFD)" for device in self.devices])


def device_label(device: dict[str, str]) -> str:
    return "pci-{class}_{vendor}_{device}.present".format_map(device)


def named_in_rule(rule: Json, device: dict[str, str]) -> list[str]:
    entries = [entry for entry in query("spec.rules", rule) or [] if entry["name"] == device_label(device)]
    return list(query("[].matchFeatures[].matchExpressions.nodename.value[]", entries))


def is_admitted(node: Node, hardware: Hardware, cluster: Cluster) -> bool:
    return attracts_operator(node) or any(
        node.name in named_in_rule(cluster.feature_rule, device) for device in hardware.pci_labels
    )


def attracts_operator(node: Node) -> bool:
    """An operator's pods would start here whatever our rule says."""
    per_device = (match[2] for match in map(ACCELERATOR_LABEL.fullmatch, node.labels) if match)
    return OPERATOR_PRESENT in node.labels or any(per_device)


def may_have_card(node: Node) -> bool:
    labelled = any(map(ACCELERATOR_LABEL.fullmatch, node.labels)) or node.labels.get("accelerator", "").startswith(
        "huawei-"
    )
    return labelled or OPERATOR_PRESENT in node.labels or any(map(node.count, RESOURCES))


def masters(settings: FleetSettings, nodes: dict[str, Node]) -> list[Node]:
    """Where the single-instance components run: as the user says, as somebody labelled, or the control plane."""
    if settings.master_nodes:
        return [nodes[name] for name in settings.master_nodes if name in nodes]
    return [node for node in nodes.values() if node.control_plane or MASTER.items() <= node.labels.items()]




def identifying(hardware: Hardware) -> dict[str, str]:
    product = re.sub(r"[^A-Za-z0-9]+", "-", hardware.product)[:63].strip("-")
    return {f"{PREFIX}chip": hardware.chip, f"{PREFIX}product": product}


def plan(target: Target, result: Plan) -> tuple[Marks, Marks]:
    """The marks that are safe at once, and those that draw the vendors' pods to the node."""
    seen, node, delivery = target.seen, target.node, target.choices.settings.operator_delivery
    if not node:
        return Marks(), Marks()
    early = identifying(seen.cards)
    gate, devices = {}, []
    if target.choices.settings.has_operator:
        # npu-feature-discovery writes the rest, except this one.
        early |= WORKER | {key: value for key, value in seen.cards.labels.items() if key == "server-usage"}
        rule = target.cluster.feature_rule
        devices = [device for device in seen.cards.pci_labels if node.name not in named_in_rule(rule, device)]
    else:
        early |= {"node-role.kubernetes.io/worker": "worker", "host-arch": HOST_ARCH[seen.facts["arch"]]}
        early |= {key: value for key, value in seen.cards.labels.items() if key != "accelerator"}
        # Huawei's own plugin writes `accelerator` itself; a console's older one selects on it.
        gate = WORKER | ({"accelerator": seen.cards.labels["accelerator"]} if delivery == "managed" else {})
    forced = seen.settings.node_labels
    gate = {key: value for key, value in gate.items() if key not in forced}
    return Marks(absent(node, early, result.notes, forced)), Marks(absent(node, gate, result.notes), devices)


def feature_rule(current: Json, additions: dict[str, list[dict[str, str]]]) -> Json:
    """Our NodeFeatureRule with more Nodes in it. An operator starts only on the Nodes that it names."""
    entries = {entry["name"]: entry for entry in query("spec.rules", current) or []}
    devices = {device_label(device): device for wanted in additions.values() for device in wanted}
    for label, device in devices.items():
        names = {*named_in_rule(current, device), *(name for name, wanted in additions.items() if device in wanted)}
        entries[label] = {
            "name": label,
            "labels": {NFD_PREFIX + label: "true"},
            "matchFeatures": [
                {
                    "feature": "pci.device",
                    "matchExpressions": {key: {"op": "In", "value": [value]} for key, value in device.items()},
                },
                {"feature": "system.name", "matchExpressions": {"nodename": {"op": "In", "value": sorted(names)}}},
            ],
        }
    return {
        "apiVersion": "nfd.k8s-sigs.io/v1alpha1",
        "kind": "NodeFeatureRule",
        "metadata": current.get("metadata") or {"name": RULE_NAME, "labels": OURS},
        "spec": {"rules": [entries[name] for name in sorted(entries)]},
    }




def open_gate(node: Node, hardware: Hardware, settings: FleetSettings) -> Marks:
    """What draws the vendors' pods to this Node now."""
    if hardware.vendor == "cambricon":
        return Marks({key: value for key, value in node.labels.items() if key == MLU_CONFIG})
    if settings.has_operator:
        return Marks(devices=hardware.pci_labels)
    keys = [*WORKER, *["accelerator"] * (settings.operator_delivery == "managed")]
    return Marks({key: node.labels[key] for key in keys if key in node.labels})


def has_card(node: Node) -> bool:
    return PREFIX + "chip" in node.labels or attracts_operator(node) or any(map(node.count, RESOURCES))
