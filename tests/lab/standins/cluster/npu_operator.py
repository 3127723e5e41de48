"""The NPU operator, in Alauda's build or openFuyao's. It works while its Deployment has a ready pod."""

from typing import NamedTuple

import requests

from . import catalog, components, form, image_driver, node_labels, policy
from .images import FEATURE_DISCOVERY_IMAGE
from .kinds import manifest
from .nfd import PREFIX
from .objects import condition, is_rolled_out, labels_of, name_of, namespace_of, owned_by, status_of
from .workloads import VOLCANO_CRDS, daemon_set, ensure_namespace, pod_spec, sleeper

KIND = "NPUClusterPolicy"
OWN_RULE = "npu-operator-labels"
WORKLOAD_KINDS = ("DaemonSet", "Deployment")
OWNED_KINDS = (*WORKLOAD_KINDS, "RuntimeClass", "Service", "ServiceAccount", "ServiceMonitor")
COMPONENTS_FOLDER = "/var/lib/npu-operator/components/"


class Operator(NamedTuple):
    namespace: str
    alauda: bool
    image_driver: bool


def reconcile(api, state):
    operator = _running_operator(api)
    if not api.get(KIND, policy.NAME):
        # The garbage collector takes up to 30 s to notice a new kind.
        _prune(api, keep=[])
    _own_rule(api, state)
    if not operator:
        return
    form.reconcile(api, state, operator)
    owner = api.get(KIND, policy.NAME)
    if not owner:
        return
    try:
        reason, message, states = _converge(api, state, operator, owner)
    except (requests.HTTPError, ValueError) as error:
        reason, message, states = "ReconcileFailed", str(error), {}
    api.set_status(owner, _status(operator, owner, reason, message, states))


def _own_rule(api, state):
    """Alauda's procedure has nobody write a rule, and still the pods reach every card. So its bundle brings one."""
    installed = [name_of(each) for each in api.list("ClusterServiceVersion")]
    if state.faults.get("vendor_rule", bool(installed)) and api.serves("NodeFeatureRule"):
        labels = {"olm.owner": installed[-1]} if installed else None
        api.apply(manifest("NodeFeatureRule", OWN_RULE, labels=labels, spec={"rules": node_labels.device_rules()}))
    elif live := api.get("NodeFeatureRule", OWN_RULE):
        api.delete(live)


def _running_operator(api):
    for each in api.list("Deployment"):
        if name_of(each) == "npu-operator" and status_of(each).get("readyReplicas"):
            csvs = [
                o["name"] for o in each["metadata"].get("ownerReferences", []) if o["kind"] == "ClusterServiceVersion"
            ]
            prebuilt = any(catalog.has_image_driver(catalog.version_of(csv)) for csv in csvs)
            return Operator(namespace_of(each), bool(csvs), prebuilt)
    return None


def _converge(api, state, operator, owner):
    """Return the policy's reason, its message, and the state of each section."""
    if "spec" not in owner:
        raise ValueError("the policy has no spec")
    spec, nodes = owner["spec"], api.list("Node")
    for node in nodes:
        if node_labels.container_runtime(node) != "containerd":
            raise ValueError(f"node {name_of(node)} does not run containerd")
        if not any((each["type"], each["status"]) == ("Ready", "True") for each in node["status"]["conditions"]):
            raise ValueError(f"the kubelet of node {name_of(node)} does not answer configz")
    managed = [section for section in components.COMPONENTS if spec[section].get("managed", True)]
    if operator.alauda:
        managed = [section for section in managed if not section.startswith("vc")]
    for node in nodes:
        api.set_metadata(node, {"nodeDEnable": "on" if "nodeD" in managed else None})
    if "vcscheduler" in managed and not api.serves("PodGroup"):
        api.install(VOLCANO_CRDS)

    skipped = _why_no_daemon_sets(state, nodes)
    if "devicePlugin" in managed and not skipped and (rival := _rival_device_plugin(api)):
        return "ComponentConflict", f"device plugin {rival} selects the same nodes", {}
    states = dict.fromkeys(components.COMPONENTS, "unmanaged")
    keep, held_up = _feature_discovery(api, operator, owner), False
    for section in managed:
        wanted = components.objects(api, operator, owner, section)
        if state.faults.get("no_servicemonitor"):
            wanted = [obj for obj in wanted if obj["kind"] != "ServiceMonitor"]
        keep += wanted
        # An unavailable pod of a DaemonSet ends the pass, so no later component is made or changed.
        if held_up:
            states[section] = "pending"
            continue
        live = [_take_over(api, state, obj) for obj in wanted if not (skipped and obj["kind"] == "DaemonSet")]
        waiting = [obj["kind"] for obj in live if obj["kind"] in WORKLOAD_KINDS and not is_rolled_out(obj)]
        states[section], held_up = "deploying" if waiting else "running", "DaemonSet" in waiting
    _prune(api, keep)
    if operator.image_driver and "driver" in managed:
        image_driver.reconcile(api, state, operator, spec)

    if waiting := [components.COMPONENTS[section].status_name for section in managed if states[section] != "running"]:
        return "ComponentNotReady", f"components not ready: {', '.join(waiting)}", states
    return skipped or "Reconciled", "no NPU node found" if skipped else "all components are reconciled", states


def _why_no_daemon_sets(state, nodes):
    if state.faults.get("no_npu_nodes"):
        return "NoNPUNodes"
    if not any(label.startswith(PREFIX) for node in nodes for label in labels_of(node)):
        return "NoNFDLabels"
    return None if any(map(node_labels.npu_device, nodes)) else "NoNPUNodes"


def _rival_device_plugin(api):
    for each in api.list("DaemonSet"):
        # One with the operator's own name is replaced instead.
        rival = name_of(each).startswith("ascend-device-plugin") and name_of(each) != "ascend-device-plugin"
        if rival and status_of(each).get("desiredNumberScheduled"):
            return f"{namespace_of(each)}/{name_of(each)}"
    return None


def _feature_discovery(api, operator, owner):
    """Deploy npu-feature-discovery, unless a chart brought it."""
    existing = api.get("DaemonSet", node_labels.DAEMON_SET, operator.namespace)
    if existing and not owned_by(existing, KIND):
        return []
    pod = pod_spec(sleeper(node_labels.DAEMON_SET, FEATURE_DISCOVERY_IMAGE))
    return [api.apply(daemon_set(node_labels.DAEMON_SET, operator.namespace, pod, owner=owner))]


def _take_over(api, state, obj):
    """Apply obj. As with the real operator, it replaces somebody else's object of that name."""
    if namespace_of(obj) and obj["kind"] != "ServiceMonitor":
        ensure_namespace(api, namespace_of(obj))
    existing = api.get(obj["kind"], name_of(obj), namespace_of(obj))
    if existing and not owned_by(existing, KIND):
        state.record("npu-operator", "replace", obj["kind"], namespace_of(obj), name_of(obj))
        api.delete(existing)
    elif existing and existing.get("imagePullSecrets"):
        api.edit(existing, [{"op": "remove", "path": "/imagePullSecrets"}])
    return api.apply(obj)


def _identity(obj):
    return obj["kind"], namespace_of(obj), name_of(obj)


def _prune(api, keep):
    kept = set(map(_identity, keep))
    for kind in OWNED_KINDS:
        for obj in api.list(kind):
            if owned_by(obj, KIND) and _identity(obj) not in kept:
                api.delete(obj)


def _status(operator, owner, reason, message, states):
    ready = reason in ("Reconciled", "NoNFDLabels", "NoNPUNodes")
    entries = {entry["name"]: entry for entry in status_of(owner).get("componentStatuses", [])}
    for section, state_type in states.items():
        name = COMPONENTS_FOLDER + components.COMPONENTS[section].status_name
        previous = entries[name]["state"] if name in entries else {"type": "pending"}
        if previous["type"] != state_type:
            why = {"running": "Reconciled", "unmanaged": "ComponentUnmanaged"}
            reason_for_state = why.get(state_type, "ComponentNotReady")
            state = {"type": state_type, "reason": reason_for_state, "message": f"the component is {state_type}"}
            entries[name] = {"name": name, "state": state, "prevState": previous}
    return {
        "phase": "Ready" if ready else "NotReady",
        "namespace": operator.namespace,
        "conditions": [
            condition(owner, "Ready", ready, reason, message),
            condition(owner, "Error", not ready, reason, "" if ready else message),
        ],
        "componentStatuses": list(entries.values()),
    }
