"""Builds and compares the free-form values of a form or a chart."""

from ....core.names import Json


def nested(path: str, value: object) -> Json:
    key, __, rest = path.partition(".")
    return {key: nested(rest, value) if rest else value}


def merged(*layers: Json) -> Json:
    """A later layer wins. Mappings are merged, and lists are replaced."""
    result: Json = {}
    for layer in layers:
        for key, value in layer.items():
            both_mappings = isinstance(value, dict) and isinstance(result.get(key), dict)
            result[key] = merged(result[key], value) if both_mappings else value
    return result


def contains(actual: object, wanted: object) -> bool:
    if isinstance(wanted, dict) and isinstance(actual, dict):
        return all(contains(actual.get(key), value) for key, value in wanted.items())
    return actual == wanted
