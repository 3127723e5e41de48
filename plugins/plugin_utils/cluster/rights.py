"""Asks the API server beforehand whether we may do what is planned."""

from __future__ import annotations

from ..model import Problem, listing
from ..settings import FleetSettings
from .client import Kube

REVIEWS = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"
# By step: verb, resource[/subresource][.group], and the namespace, where {operator} and {validation} stand for ours.
NEEDED = {
    "labels": ["patch nodes"],
    "maintenance": [
        "patch nodes",
        "list pods",
        "create pods/eviction",
        "list poddisruptionbudgets.policy",
        "create leases.coordination.k8s.io kube-system",
        "patch leases.coordination.k8s.io kube-system",
        "delete leases.coordination.k8s.io kube-system",
        "create events default",
    ],
    "verify": [
        "patch nodes",
        "list pods",
        "create pods {validation}",
        "delete pods {validation}",
        "get pods/log {validation}",
    ],
    "subscribe": [
        "create namespaces",
        "create operatorgroups.operators.coreos.com {operator}",
        "create subscriptions.operators.coreos.com {operator}",
    ],
    "operator": ["patch installplans.operators.coreos.com {operator}"],
    "form": ["create npuclusterpolicies.npu.openfuyao.com", "create nodefeaturerules.nfd.k8s-sigs.io"],
    "whitelist": ["patch imagewhitelists.app.alauda.io cpaas-system"],
    "mlu_plugin": ["create daemonsets.apps kube-system", "create clusterrolebindings.rbac.authorization.k8s.io"],
    "confirm": ["create leases.coordination.k8s.io kube-system"],
    "monitoring": ["patch services", "patch servicemonitors.monitoring.coreos.com"],
    "runtime_class": ["create runtimeclasses.node.k8s.io"],
    **dict.fromkeys(
        ("nfd_chart", "charts"),
        (
            "create namespaces",
            "create customresourcedefinitions.apiextensions.k8s.io",
            "create clusterrolebindings.rbac.authorization.k8s.io",
            "create daemonsets.apps",
            "list secrets",
        ),
    ),
}


def missing(kube: Kube, settings: FleetSettings, steps: set[str]) -> list[Problem]:
    places = {"operator": settings.operator_namespace, "validation": settings.validation_namespace}
    wanted = sorted({right.format_map(places) for step in steps for right in NEEDED.get(step, ())})
    denied = [right for right in wanted if not allowed(kube, *right.split())]
    fix = "grant them, or use a cluster administrator's credentials"
    return [Problem("rights", f"we may not {listing(denied, 30)}", "those rights", fix)] if denied else []


def allowed(kube: Kube, verb: str, target: str, namespace: str = "") -> bool:
    path, __, group = target.partition(".")
    resource, __, subresource = path.partition("/")
    attributes = {
        "verb": verb,
        "group": group,
        "resource": resource,
        "subresource": subresource,
        "namespace": namespace,
    }
    return bool(kube.create(REVIEWS, {"spec": {"resourceAttributes": attributes}})["status"]["allowed"])
