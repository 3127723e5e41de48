"""The labels that npu-feature-discovery writes while its DaemonSet exists."""

from .nfd import PREFIX
from .objects import labels_of, name_of
from .workloads import MASTERS, WORKERS

DAEMON_SET = "npu-feature-discovery"
# It removes each of these that it has not computed.
OWNED = (*MASTERS, *WORKERS, "accelerator", "accelerator-type", "server-usage", "host-arch")
# PCI device: the accelerator, and its accelerator-type by count of chips.
PRODUCTS = {
    "d100": ("Ascend310", {}),
    "d500": ("Ascend310P", {}),
    "d801": ("Ascend910", {2: "card", 4: "half", 8: "module"}),
    "d802": ("Ascend910", {8: "module-910b-8", 16: "module-910b-16"}),
    "d803": ("Ascend910", {16: "module-a3-16"}),
}


def npu_device(node):
    """The PCI device of a node's NPU by its per-device label. NFD's stock label doesn't count."""
    labels = labels_of(node)
    return next((each for each in PRODUCTS if labels.get(f"{PREFIX}pci-1200_19e5_{each}.present") == "true"), None)


def device_rules():
    def rule(device):
        ids = {"class": "1200", "vendor": "19e5", "device": device}
        expressions = {key: {"op": "In", "value": [value]} for key, value in ids.items()}
        return {
            "name": device,
            "labels": {f"pci-1200_19e5_{device}.present": "true"},
            "matchFeatures": [{"feature": "pci.device", "matchExpressions": expressions}],
        }

    return list(map(rule, PRODUCTS))


def container_runtime(node):
    return node["status"]["nodeInfo"]["containerRuntimeVersion"].split(":")[0]


def reconcile(api, nfd_reports):
    if any(name_of(each) == DAEMON_SET for each in api.list("DaemonSet")):
        for node in api.list("Node"):
            computed = _role_labels(node) | _npu_labels(node, nfd_reports.get(name_of(node)))
            api.set_metadata(node, dict.fromkeys(OWNED) | computed)


def _role_labels(node):
    if "node-role.kubernetes.io/control-plane" in labels_of(node):
        return MASTERS
    return WORKERS | {"node-role.kubernetes.io/worker": "worker"}


def _npu_labels(node, report):
    device = npu_device(node)
    if not device:
        return {"openfuyao.com/npu.present": None}
    accelerator, types = PRODUCTS[device]
    labels = {
        "openfuyao.com/npu.present": "",
        "openfuyao.com/container.runtime": container_runtime(node),
        "accelerator": f"huawei-{accelerator}",
        "host-arch": "huawei-arm" if node["status"]["nodeInfo"]["architecture"] == "arm64" else "huawei-x86",
    }
    chips = sum(each["device"] == device for each in report["pci"]) if report else 0
    return labels | ({"accelerator-type": types[chips]} if chips in types else {})
