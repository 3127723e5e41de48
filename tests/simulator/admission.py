"""What the API server does to an object before it stores it: defaults, validation and field ownership.

Each function may change the top level, `metadata` and `spec` of `new`, which are the caller's own copies.
"""

import re
from functools import lru_cache

from .errors import ApiError, invalid
from .objects import EMPTY

_SUBDOMAIN = r"[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*"
_WORD = r"[A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?"
_is_name = re.compile(rf"(?=.{{1,253}}$){_SUBDOMAIN}").fullmatch
_is_key = lru_cache(maxsize=4096)(re.compile(rf"({_SUBDOMAIN}/)?{_WORD}", re.ASCII).fullmatch)
_is_label_value = lru_cache(maxsize=4096)(re.compile(rf"({_WORD})?", re.ASCII).fullmatch)
_is_micro_time = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}(Z|[+-]\d\d:\d\d)").fullmatch
ANNOTATION_BYTES = 256 * 1024
MUTABLE_POD_FIELDS = ("tolerations", "activeDeadlineSeconds")
DEFAULT_TOLERATIONS = [
    {"key": f"node.kubernetes.io/{name}", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300}
    for name in ("not-ready", "unreachable")
]


class WrongType(ApiError):
    """The body cannot be decoded. That is 400, except in a patch."""

    def __init__(self, field):
        super().__init__(400, f"cannot unmarshal the value of {field}")


def admit(old, new):
    _admit_metadata(old["metadata"] if old else EMPTY, new)
    match new["kind"]:
        case "Node":
            _admit_node(old, new)
        case "Pod" if old:
            _admit_pod_update(old, new)
        case "Pod":
            _admit_new_pod(new)
        case "Lease":
            _admit_lease(new)
        case "ConfigMap":
            _require_strings("data", new.get("data", EMPTY))
        case "Event" if not old:
            _admit_event(new)
        case "PodDisruptionBudget" if {"minAvailable", "maxUnavailable"} <= new["spec"].keys():
            raise invalid(new, "minAvailable and maxUnavailable cannot be both set")
        case "Deployment" | "ReplicaSet" | "StatefulSet":
            new["spec"].setdefault("replicas", 1)


def _require_strings(field, mapping):
    for value in mapping.values():
        if not isinstance(value, str):
            raise WrongType(field)


def _admit_metadata(before, new):
    metadata = new["metadata"]
    if not before and not _is_name(metadata.get("name", "")):
        raise invalid(new, "metadata.name: must be a lowercase RFC 1123 subdomain")
    for field in ("labels", "annotations", "finalizers", "ownerReferences"):
        if field in metadata and not metadata[field]:
            del metadata[field]
    labels, annotations = metadata.get("labels", EMPTY), metadata.get("annotations", EMPTY)
    if labels is not before.get("labels", EMPTY):
        _require_strings("metadata.labels", labels)
        for key, value in labels.items():
            if not _is_key(key) or not _is_label_value(value):
                raise invalid(new, f"metadata.labels: Invalid value: {key}={value}")
    if annotations is not before.get("annotations", EMPTY):
        _require_strings("metadata.annotations", annotations)
        size = 0
        for key, value in annotations.items():
            size += len(key) + len(value.encode())
            if not _is_key(key.lower()):
                raise invalid(new, f"metadata.annotations: Invalid value: {key}")
        if size > ANNOTATION_BYTES:
            raise invalid(new, f"metadata.annotations: Too long: may not be more than {ANNOTATION_BYTES} bytes")


def _admit_node(old, new):
    spec = new["spec"]
    if old and spec is old["spec"]:
        return
    if not isinstance(spec.get("unschedulable", False), bool):
        raise WrongType("spec.unschedulable")
    for field in ("unschedulable", "taints"):
        if not spec.get(field):
            spec.pop(field, None)
    taints = spec.get("taints", ())
    for taint in taints:
        known_effect = taint.get("effect") in ("NoSchedule", "PreferNoSchedule", "NoExecute")
        if not (known_effect and _is_key(taint.get("key", "")) and _is_label_value(taint.get("value", ""))):
            raise invalid(new, f"metadata.taints: Invalid value: {taint}")
    if len({(taint["key"], taint["effect"]) for taint in taints}) < len(taints):
        raise invalid(new, "metadata.taints: taints must be unique by key and effect pair")
    if any(taint.get("value") == "" for taint in taints):
        spec["taints"] = [{name: value for name, value in taint.items() if value} for taint in taints]


def _admit_new_pod(new):
    spec = new["spec"]
    if not spec.get("containers"):
        raise invalid(new, "spec.containers: Required value")
    spec.setdefault("restartPolicy", "Always")
    spec.setdefault("terminationGracePeriodSeconds", 30)
    spec["containers"] = [_with_default_requests(container) for container in spec["containers"]]
    tolerations = spec.get("tolerations", [])
    covered = [entry.get("key") for entry in tolerations if entry.get("effect") in (None, "NoExecute")]
    if None not in covered:
        spec["tolerations"] = tolerations + [entry for entry in DEFAULT_TOLERATIONS if entry["key"] not in covered]


def _with_default_requests(container):
    resources = container.get("resources", {})
    if resources.get("limits"):
        limits = {name: str(amount) for name, amount in resources["limits"].items()}
        requests = {name: str(amount) for name, amount in resources.get("requests", EMPTY).items()}
        resources = {"limits": limits, "requests": limits | requests}
    return {**container, "resources": resources}


def _admit_pod_update(old, new):
    ignored = dict.fromkeys(MUTABLE_POD_FIELDS)
    if new["spec"] is not old["spec"] and new["spec"] | ignored != old["spec"] | ignored:
        raise invalid(new, "spec: Forbidden: pod updates may not change these fields")


def _admit_lease(new):
    spec = new["spec"]
    for field in ("acquireTime", "renewTime"):
        if field in spec and not _is_micro_time(str(spec[field])):
            raise WrongType(f"spec.{field}")
    duration = spec.get("leaseDurationSeconds", 1)
    if type(duration) is not int:
        raise WrongType("spec.leaseDurationSeconds")
    if duration <= 0:
        raise invalid(new, "spec.leaseDurationSeconds: must be greater than 0")


def _admit_event(new):
    if new.get("involvedObject", EMPTY).get("namespace", "default") != new["metadata"]["namespace"]:
        raise invalid(new, "involvedObject.namespace: does not match event.namespace")


def record_cordon_manager(old, new, manager, time):
    """Keep a Node's managedFields, for `spec.unschedulable` alone. Only the write that sets a field gains it."""
    metadata = new["metadata"]
    entries = old["metadata"].get("managedFields") if old else None
    if not new["spec"].get("unschedulable"):
        metadata.pop("managedFields", None)
    elif entries and entries[0]["manager"] != manager:
        metadata["managedFields"] = entries
    else:
        # The time is that of the manager's last change to any field, and not that of the cordon.
        entry = {"manager": manager, "operation": "Update", "apiVersion": "v1", "time": time, "fieldsType": "FieldsV1"}
        metadata["managedFields"] = [entry | {"fieldsV1": {"f:spec": {"f:unschedulable": {}}}}]
