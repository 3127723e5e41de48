"""Alauda 1.2.4's prebuilt driver: an image per node, the whitelist, and reboots on approval."""

import re

from . import policy
from .acp import SYSTEM_NAMESPACE
from .images import COMPONENT_IMAGES, PREBUILT_DRIVER_IMAGE
from .kinds import manifest
from .node_labels import npu_device
from .objects import annotations_of, is_deleting, labels_of, name_of, namespace_of, now, owned_by, status_of
from .workloads import EVERY_TAINT, on_node, pod_spec, sleeper

POD_LABELS = {"app": "npu-driver-daemonset"}
REBOOT_REQUIRED = "npu.openfuyao.com/reboot-required"
APPROVE_REBOOT = "npu.openfuyao.com/approve-reboot"
UPGRADE_STATE = "npu.openfuyao.com/driver-upgrade-state"
OWN_CORDON = "lab.test/cordoned-by-the-operator"
CHIPS = {"d500": "310p", "d802": "910b"}


def _repository(api, spec):
    repository = spec["driver"]["imageSpec"]["repository"]
    if re.match(r"[^/]*[.:][^/]*/", repository):
        return repository
    return f"{api.get('ConfigMap', 'global-info', 'kube-public')['data']['registryAddress']}/{repository}"


def driver_pod(api, spec):
    """A DaemonSet has one template, so its pods wait behind a gate until each has its node's image."""
    version = policy.driver_version(spec)
    init = on_node(
        "npu-driver-installer", f"{_repository(api, spec)}:{version}", "image_driver", DRIVER_VERSION=version
    )
    gates = [{"name": "npu.openfuyao.com/driver-image"}]
    return pod_spec(sleeper("npu-driver", COMPONENT_IMAGES["operator"]), init, schedulingGates=gates)


def reconcile(api, state, operator, spec):
    for pod in api.list("Pod", operator.namespace):
        if POD_LABELS.items() <= labels_of(pod).items() and not is_deleting(pod):
            node = api.get("Node", _node_name(pod))
            _choose_image(api, spec, pod, node)
            _handle_reboot(api, state, spec, pod, node)


def _node_name(pod):
    required = pod["spec"]["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]
    return required["nodeSelectorTerms"][0]["matchFields"][0]["values"][0]


def _image_for(api, spec, node):
    """The whitelisted stand-in image, or else the node's real reference, which no node can pull."""
    kernel = re.sub(r"\.(aarch64|x86_64)$", "", node["status"]["nodeInfo"]["kernelVersion"])
    kernel, open_euler = re.subn(r"\.(oe\w+)$", r"-\1", kernel)
    chip = CHIPS.get(npu_device(node), "unknown")
    stem = f"{_repository(api, spec)}:{policy.driver_version(spec)}-{chip}-{kernel}"
    # The OS part is published only for openEuler.
    pattern = re.escape(stem) + ("" if open_euler else r"-[\w.]+")
    lists = api.list("ImageWhiteList", SYSTEM_NAMESPACE)
    allowed = [entry for each in lists for entry in each.get("spec", {}).get("repoList", [])]
    return PREBUILT_DRIVER_IMAGE if any(re.fullmatch(pattern, entry) for entry in allowed) else stem


def _choose_image(api, spec, pod, node):
    current = pod["spec"]["initContainers"][0]["image"]
    if current == PREBUILT_DRIVER_IMAGE:
        return
    image = _image_for(api, spec, node)
    if image != current:
        choose = {"op": "replace", "path": "/spec/initContainers/0/image", "value": image}
        api.edit(pod, [choose, {"op": "add", "path": "/spec/schedulingGates", "value": []}])


def _own_drain(api, node, begins):
    """It cordons and drains as it asks for a reboot, whatever the pods hold. It lifts only its own cordon."""
    if begins and not node["spec"].get("unschedulable"):
        api.set_metadata(node, annotations={OWN_CORDON: "true"})
        api.edit(node, [{"op": "add", "path": "/spec/unschedulable", "value": True}])
        here = (pod for pod in api.list("Pod") if pod["spec"].get("nodeName") == name_of(node))
        for pod in (pod for pod in here if not owned_by(pod, "DaemonSet")):
            api.delete(pod)
    elif not begins and OWN_CORDON in annotations_of(node):
        api.edit(node, [{"op": "add", "path": "/spec/unschedulable", "value": False}])
        api.set_metadata(node, annotations={OWN_CORDON: None})


def _handle_reboot(api, state, spec, pod, node):
    name, namespace, boot_id = name_of(node), namespace_of(pod), node["status"]["nodeInfo"]["bootID"]
    finished = [each["state"].get("terminated") for each in status_of(pod).get("initContainerStatuses", [])]
    if not any(finished):
        return
    required = finished[0].get("message") == f"reboot required {boot_id}"
    if required and REBOOT_REQUIRED not in labels_of(node):
        involved = {"apiVersion": "v1", "kind": "Node", "name": name}
        details = {"involvedObject": involved, "reason": "RebootRequired", "type": "Warning", "lastTimestamp": now()}
        api.apply(manifest("Event", f"{name}.{boot_id}", "default", message="The driver needs a reboot", **details))
    labels = {REBOOT_REQUIRED: "true", UPGRADE_STATE: "node-reboot-required"}
    api.set_metadata(node, labels if required else dict.fromkeys(labels))
    if required != (REBOOT_REQUIRED in labels_of(node)):
        _own_drain(api, node, required)

    rebooter = api.get("Pod", f"npu-reboot-{name}", namespace)
    approved = annotations_of(node).get(APPROVE_REBOOT) == "true"
    if rebooter and not required and not is_deleting(rebooter):
        api.delete(rebooter)
    elif required and not rebooter and (approved or spec["driver"].get("upgradePolicy", {}).get("autoUpgrade")):
        container = on_node("reboot", COMPONENT_IMAGES["operator"], "reboot", BOOT_ID=boot_id)
        reboot = pod_spec(container, nodeName=name, restartPolicy="Never", tolerations=EVERY_TAINT)
        api.apply(manifest("Pod", f"npu-reboot-{name}", namespace, owner=pod, spec=reboot))
        api.set_metadata(node, annotations={APPROVE_REBOOT: None})
        state.record("npu-operator", "reboot", name)
