"""Reading and copying API objects. A stored object is never changed in place."""

from types import MappingProxyType

EMPTY = MappingProxyType({})


def key_of(item):
    metadata = item["metadata"]
    return f"{metadata['namespace']}/{metadata['name']}" if "namespace" in metadata else metadata["name"]


def labels_of(item):
    return item["metadata"].get("labels", EMPTY)


def controller_of(item):
    for owner in item["metadata"].get("ownerReferences", ()):
        if owner.get("controller"):
            return owner
    return None


def is_ready(item):
    for condition in item["status"].get("conditions", ()):
        if condition["type"] == "Ready":
            return condition["status"] == "True"
    return False


def is_terminating(item):
    return "deletionTimestamp" in item["metadata"]


def is_finished(pod):
    return pod["status"]["phase"] in ("Succeeded", "Failed")


def is_mirror(pod):
    return "kubernetes.io/config.mirror" in pod["metadata"].get("annotations", EMPTY)


def changed(item, section, **fields):
    """A copy with these fields set in one section, such as `spec`."""
    return {**item, section: {**item[section], **fields}}


def with_condition(item, condition):
    others = [entry for entry in item["status"].get("conditions", ()) if entry["type"] != condition["type"]]
    return changed(item, "status", conditions=[*others, condition])


def merged(target, patch):
    """JSON merge patch (RFC 7386). The result shares what is unchanged with `target`, and nothing with `patch`."""
    result = dict(target) if type(target) is dict else {}
    for name, value in patch.items():
        if value is None:
            result.pop(name, None)
        elif type(value) is dict:
            result[name] = merged(result.get(name), value)
        elif type(value) is str:
            result[name] = value
        else:
            result[name] = _copied(value)
    return result


def _copied(value):
    if isinstance(value, dict):
        return merged(None, value)
    if isinstance(value, list | tuple):
        return [_copied(entry) for entry in value]
    if isinstance(value, str | int | float | None):
        return value
    raise TypeError(f"{type(value).__name__} cannot be sent as JSON.")
