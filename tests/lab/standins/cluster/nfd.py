"""Node Feature Discovery's master: turns what the workers report, and NodeFeatureRules, into labels."""

import json
import time

import requests

from .objects import annotations_of, labels_of, name_of, status_of

WORKER_LABELS = {"app.kubernetes.io/name": "node-feature-discovery"}
PREFIX = "feature.node.kubernetes.io/"
OWN_LABELS = "nfd.node.kubernetes.io/feature-labels"
LABELLED_CLASSES = ("03", "0b40", "12")
RESCAN_SECONDS = 10


class Nfd:
    def __init__(self):
        self.reports = {}
        self._next_scan = {}

    def reconcile(self, api, state):
        if any(map(_is_worker, api.list("DaemonSet"))):
            self._read_reports(api)
        else:
            self.reports.clear()
            for node in api.list("Node"):
                _label(api, node, {})
        rules = [rule for each in api.list("NodeFeatureRule") for rule in each.get("spec", {}).get("rules", [])]
        for node in api.list("Node"):
            if report := self.reports.get(name_of(node)):
                _label(api, node, _stock_labels(report) | _rule_labels(rules, name_of(node), report))

    def _read_reports(self, api):
        for pod in filter(_is_worker, api.list("Pod")):
            uid = pod["metadata"]["uid"]
            if status_of(pod).get("phase") != "Running" or time.monotonic() < self._next_scan.get(uid, 0):
                continue
            try:
                self.reports[pod["spec"]["nodeName"]] = json.loads(api.log(pod))
                self._next_scan[uid] = time.monotonic() + RESCAN_SECONDS
            except requests.RequestException, json.JSONDecodeError:
                # The worker is starting, or its node is down.
                self._next_scan[uid] = time.monotonic() + 0.5


def _is_worker(obj):
    return WORKER_LABELS.items() <= labels_of(obj).items()


def _qualified(name):
    return name if "/" in name else PREFIX + name


def _label(api, node, labels):
    previous = [_qualified(name) for name in annotations_of(node).get(OWN_LABELS, "").split(",") if name]
    names = ",".join(sorted(name.removeprefix(PREFIX) for name in labels))
    api.set_metadata(node, dict.fromkeys(previous) | labels, {OWN_LABELS: names or None})


def _stock_labels(report):
    labels = {
        f"{PREFIX}pci-{device['class']}_{device['vendor']}.present": "true"
        for device in report["pci"]
        if device["class"].startswith(LABELLED_CLASSES)
    }
    return labels | {f"{PREFIX}system-os_release.{key}": value for key, value in report["os_release"].items()}


def _rule_labels(rules, node_name, report):
    features = {"pci.device": report["pci"], "system.name": [{"nodename": node_name}]}
    labels = {}
    for rule in rules:
        alternatives = [each.get("matchFeatures", []) for each in rule.get("matchAny", [])] or [[]]
        terms = rule.get("matchFeatures", [])
        if any(_all_match(terms + alternative, features) for alternative in alternatives):
            labels |= {_qualified(name): value for name, value in rule.get("labels", {}).items()}
    return {name: value for name, value in labels.items() if _is_allowed(name)}


def _is_allowed(label):
    domain = "." + label.split("/")[0]
    own = (".feature.node.kubernetes.io", ".profile.node.kubernetes.io")
    return domain.endswith(own) or not domain.endswith(".kubernetes.io")


def _all_match(terms, features):
    """Each term needs one instance of its feature that satisfies all its expressions."""
    return all(
        any(
            all(_holds(expression, instance.get(key)) for key, expression in term.get("matchExpressions", {}).items())
            for instance in features.get(term["feature"], [])
        )
        for term in terms
    )


def _holds(expression, value):
    listed = value in expression.get("value", [])
    outcomes = {"Exists": True, "In": listed, "NotIn": not listed}
    return value is not None and outcomes.get(expression["op"], False)
