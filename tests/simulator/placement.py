"""Whether a pod may be on a Node: the rules that the scheduler, the DaemonSet controller and the kubelet share."""

from .objects import EMPTY, is_finished, labels_of
from .selectors import from_expressions, labels_match

CORDON_TAINT = {"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"}
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


def tolerations_of(spec, taint):
    return [
        entry
        for entry in spec.get("tolerations", ())
        if entry.get("key", taint["key"]) == taint["key"]
        and entry.get("effect", taint["effect"]) == taint["effect"]
        and (entry.get("operator") == "Exists" or entry.get("value", "") == taint.get("value", ""))
    ]


def tolerates(spec, node, effects=("NoSchedule", "NoExecute")):
    return all(tolerations_of(spec, taint) for taint in node["spec"].get("taints", ()) if taint["effect"] in effects)


def affinity_terms(spec):
    return spec.get("affinity", EMPTY).get("nodeAffinity", EMPTY).get(REQUIRED, EMPTY).get("nodeSelectorTerms", ())


def affinity_to(node_name):
    term = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node_name]}]}
    return {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": [term]}}}


def pinned_node(spec):
    """The name of the only Node that the pod can be on, if there is one."""
    if "nodeName" in spec:
        return spec["nodeName"]
    match affinity_terms(spec):
        case [{"matchFields": [{"operator": "In", "values": [name]}]}]:
            return name
    return None


def selects(spec, node):
    labels = labels_of(node)
    if not spec.get("nodeSelector", EMPTY).items() <= labels.items():
        return False
    terms = affinity_terms(spec)
    return not terms or any(
        labels_match(from_expressions(term.get("matchExpressions", ())), labels)
        and labels_match(from_expressions(term.get("matchFields", ())), {"metadata.name": node["metadata"]["name"]})
        for term in terms
    )


def devices_of(pod):
    """The extended resources that the pod asks for. CPU and memory never run out here."""
    devices = {}
    for container in pod["spec"]["containers"]:
        for name, amount in container["resources"].get("limits", EMPTY).items():
            if "/" in name and int(amount):
                devices[name] = devices.get(name, 0) + int(amount)
    return devices


def missing_device(pod, node, other_pods):
    """The name of an extended resource of which the Node has too little, or None."""
    for name, amount in devices_of(pod).items():
        used = sum(devices_of(other).get(name, 0) for other in other_pods if not is_finished(other))
        if used + amount > int(node["status"].get("allocatable", EMPTY).get(name, 0)):
            return name
    return None
