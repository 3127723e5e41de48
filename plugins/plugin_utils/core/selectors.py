"""Kubernetes label selectors, as users type them and as objects hold them."""

import re

from .errors import InputError
from .names import Json

TERM = re.compile(
    r"\s*(?P<absent>!)?\s*(?P<key>[\w./-]+)\s*"
    r"(?:(?P<sign>==?|!=)\s*(?P<value>[\w.-]*)|\s(?P<word>in|notin)\s*\((?P<values>[\w.,\s-]*)\))?\s*(?:,|$)"
)


def parse(text: str) -> Json:
    expressions, position = [], 0
    while position < len(text):
        term = TERM.match(text, position)
        if not term or (term["absent"] and (term["sign"] or term["word"])):
            raise InputError(f"{text!r} is not a label selector such as app=trainer or tier in (batch,test)")
        if term["sign"] or term["word"]:
            operator = "NotIn" if term["sign"] == "!=" or term["word"] == "notin" else "In"
            values = [term["value"]] if term["sign"] else [value.strip() for value in term["values"].split(",")]
        else:
            operator, values = "DoesNotExist" if term["absent"] else "Exists", []
        expressions.append({"key": term["key"], "operator": operator, "values": values})
        position = term.end()
    return {"matchExpressions": expressions}


def matches(selector: Json | None, labels: dict[str, str]) -> bool:
    """No selector matches nothing, and an empty one everything."""
    if selector is None:
        return False
    return selector.get("matchLabels", {}).items() <= labels.items() and all(
        _holds(expression, labels) for expression in selector.get("matchExpressions", [])
    )


def _holds(expression: Json, labels: dict[str, str]) -> bool:
    key, operator = expression["key"], expression["operator"]
    if operator in ("In", "NotIn"):
        return (labels.get(key) in expression["values"]) == bool(operator == "In")
    if operator in ("Gt", "Lt"):
        value, bound = labels.get(key, ""), int(expression["values"][0])
        return value.isdigit() and (int(value) > bound if operator == "Gt" else int(value) < bound)
    return (key in labels) == bool(operator == "Exists")
