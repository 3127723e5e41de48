"""Label and field selectors. A selector is a sequence of requirements: (key, operator, values)."""

import re
from functools import lru_cache

from .errors import ApiError
from .objects import EMPTY, labels_of

_WORD = r"[\w./-]"
_REQUIREMENT = re.compile(rf"\s*(?:(!)?\s*({_WORD}+)|({_WORD}+)\s*(==|=|!=)\s*({_WORD}*))\s*")
_SET_REQUIREMENT = re.compile(rf"\s*({_WORD}+)\s+(in|notin)\s*\(([^()]*)\)\s*")
_COMMA_OUTSIDE_BRACKETS = re.compile(r",(?![^(]*\))")
_FIELDS = {
    "Pod": ("spec.nodeName", "status.phase"),
    "Namespace": ("status.phase",),
    "Event": ("involvedObject.kind", "involvedObject.name", "involvedObject.uid", "reason", "type"),
}


@lru_cache(maxsize=4096)
def parse_labels(text):
    return tuple(_parse_requirement(part) for part in _COMMA_OUTSIDE_BRACKETS.split(text)) if text else ()


def _parse_requirement(text):
    if match := _SET_REQUIREMENT.fullmatch(text):
        key, operator, values = match.groups()
        return key, "In" if operator == "in" else "NotIn", tuple(value.strip() for value in values.split(","))
    if match := _REQUIREMENT.fullmatch(text):
        negated, lone_key, key, operator, value = match.groups()
        if lone_key:
            return lone_key, "DoesNotExist" if negated else "Exists", ()
        return key, "NotIn" if operator == "!=" else "In", (value,)
    raise ApiError(400, f"unable to parse requirement: {text}")


@lru_cache(maxsize=4096)
def parse_fields(kind, text):
    requirements = parse_labels(text)
    for field, _, values in requirements:
        if len(values) != 1 or field not in ("metadata.name", "metadata.namespace", *_FIELDS.get(kind, ())):
            raise ApiError(400, f"field label not supported: {field}")
    return tuple((tuple(field.split(".")), operator == "In", values[0]) for field, operator, values in requirements)


def from_expressions(expressions):
    return [(entry["key"], entry["operator"], entry.get("values", ())) for entry in expressions]


def from_label_selector(selector):
    equal = [(key, "In", (value,)) for key, value in selector.get("matchLabels", EMPTY).items()]
    return equal + from_expressions(selector.get("matchExpressions", ()))


def labels_match(requirements, labels):
    for key, operator, values in requirements:
        match operator:
            case "In":
                met = labels.get(key) in values
            case "NotIn":
                met = labels.get(key) not in values
            case "Exists":
                met = key in labels
            case "DoesNotExist":
                met = key not in labels
            case _:
                raise ValueError(f"The simulator has no selector operator {operator}.")
        if not met:
            return False
    return True


def fields_match(requirements, item):
    for path, equal, wanted in requirements:
        value = item.get(path[0], "") if len(path) == 1 else item.get(path[0], EMPTY).get(path[1], "")
        if (value == wanted) != equal:
            return False
    return True


class Selection:
    """What a list or a watch asks for."""

    def __init__(self, kind, namespace, labels=(), fields=()):
        self.kind = kind
        self.labels = labels
        self._namespace = namespace
        self._takes_all = not labels and not fields
        self.fields = (*fields, (("metadata", "namespace"), True, namespace)) if namespace else fields

    @classmethod
    def of_request(cls, route, query):
        kind = route.resource.kind
        labels = parse_labels(query.get("labelSelector", ""))
        return cls(kind, route.namespace, labels, parse_fields(kind, query.get("fieldSelector", "")))

    def matches(self, item):
        return fields_match(self.fields, item) and labels_match(self.labels, labels_of(item))

    def keys(self, store):
        """The keys of the objects that match, sorted as etcd sorts them."""
        table = store.tables[self.kind]
        if self._takes_all:
            return sorted(store.keys(self.kind, "namespace", self._namespace) if self._namespace else table)
        candidates = min((store.keys(self.kind, *entry) for entry in self._indexes()), key=len, default=table)
        return sorted([key for key in candidates if self.matches(table[key])])

    def _indexes(self):
        for path, equal, value in self.fields:
            if equal and value and path == ("spec", "nodeName"):
                yield "node", value
            elif equal and value and path == ("metadata", "namespace"):
                yield "namespace", value
        if self.kind == "Pod":
            for key, operator, values in self.labels:
                if operator == "In" and len(values) == 1:
                    yield "label", key, values[0]
