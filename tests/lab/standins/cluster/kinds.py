"""The API kinds that the stand-ins use, and minimal definitions for the custom ones."""

from typing import NamedTuple


class Kind(NamedTuple):
    api_version: str
    plural: str
    namespaced: bool = True
    short_names: tuple = ()


BUILT_IN = {
    "ConfigMap": Kind("v1", "configmaps"),
    "CustomResourceDefinition": Kind("apiextensions.k8s.io/v1", "customresourcedefinitions", False),
    "DaemonSet": Kind("apps/v1", "daemonsets"),
    "Deployment": Kind("apps/v1", "deployments"),
    "Event": Kind("v1", "events"),
    "Namespace": Kind("v1", "namespaces", False),
    "Node": Kind("v1", "nodes", False),
    "Pod": Kind("v1", "pods"),
    "RuntimeClass": Kind("node.k8s.io/v1", "runtimeclasses", False),
    "Service": Kind("v1", "services"),
    "ServiceAccount": Kind("v1", "serviceaccounts"),
}
CUSTOM = {
    "CatalogSource": Kind("operators.coreos.com/v1alpha1", "catalogsources"),
    "ClusterServiceVersion": Kind("operators.coreos.com/v1alpha1", "clusterserviceversions", True, ("csv",)),
    "ImageWhiteList": Kind("app.alauda.io/v1alpha1", "imagewhitelists"),
    "InstallPlan": Kind("operators.coreos.com/v1alpha1", "installplans", True, ("ip",)),
    "ModuleConfig": Kind("cluster.alauda.io/v1alpha1", "moduleconfigs", False),
    "ModuleInfo": Kind("cluster.alauda.io/v1alpha1", "moduleinfoes", False),
    "ModulePlugin": Kind("cluster.alauda.io/v1alpha1", "moduleplugins", False),
    "NodeFeatureRule": Kind("nfd.k8s-sigs.io/v1alpha1", "nodefeaturerules", False, ("nfr",)),
    "NPUClusterPolicy": Kind("npu.openfuyao.com/v1", "npuclusterpolicies", False),
    "NPUOperatorCtl": Kind("npu-operator.alauda.io/v1", "npuoperatorctls"),
    "OperatorGroup": Kind("operators.coreos.com/v1", "operatorgroups", True, ("og",)),
    "PackageManifest": Kind("packages.operators.coreos.com/v1", "packagemanifests"),
    "PodGroup": Kind("scheduling.volcano.sh/v1beta1", "podgroups"),
    "ProductBase": Kind("product.alauda.io/v1alpha2", "productbases", False, ("prdb",)),
    "Prometheus": Kind("monitoring.coreos.com/v1", "prometheuses"),
    "PrometheusRule": Kind("monitoring.coreos.com/v1", "prometheusrules"),
    "Queue": Kind("scheduling.volcano.sh/v1beta1", "queues", False),
    "ServiceMonitor": Kind("monitoring.coreos.com/v1", "servicemonitors"),
    "Subscription": Kind("operators.coreos.com/v1alpha1", "subscriptions", True, ("sub",)),
}
KINDS = BUILT_IN | CUSTOM

# Fixtures that are written whole, status included.
_INLINE_STATUS = {"PackageManifest", "ProductBase"}
_WITH_PHASE = {"ClusterServiceVersion", "InstallPlan", "ModuleInfo", "NPUClusterPolicy"}

ANYTHING = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
STRING = {"type": "string"}
STRINGS = {"type": "array", "items": STRING}
BOOLEAN = {"type": "boolean"}


def fields(required=(), **properties):
    """The schema of an object whose other fields are pruned."""
    return {"type": "object", "properties": properties, **({"required": list(required)} if required else {})}


def manifest(kind, name, namespace=None, labels=None, annotations=None, owner=None, **body):
    metadata = {"name": name, "namespace": namespace, "labels": labels, "annotations": annotations}
    if owner:
        reference = {key: owner["metadata"][key] for key in ("name", "uid")}
        metadata["ownerReferences"] = [{"apiVersion": owner["apiVersion"], "kind": owner["kind"], **reference}]
    metadata = {key: value for key, value in metadata.items() if value}
    return {"apiVersion": KINDS[kind].api_version, "kind": kind, "metadata": metadata, **body}


def crd_name(kind):
    return f"{CUSTOM[kind].plural}.{CUSTOM[kind].api_version.split('/')[0]}"


def crd(kind, spec_schema=ANYTHING):
    about = CUSTOM[kind]
    group, version_name = about.api_version.split("/")
    version = {
        "name": version_name,
        "served": True,
        "storage": True,
        "schema": {"openAPIV3Schema": fields(spec=spec_schema, status=ANYTHING)},
    }
    if kind not in _INLINE_STATUS:
        version["subresources"] = {"status": {}}
    if kind in _WITH_PHASE:
        version["additionalPrinterColumns"] = [{"name": "Phase", "type": "string", "jsonPath": ".status.phase"}]
    spec = {
        "group": group,
        "scope": "Namespaced" if about.namespaced else "Cluster",
        "names": {"kind": kind, "plural": about.plural, "shortNames": list(about.short_names)},
        "versions": [version],
    }
    return manifest("CustomResourceDefinition", crd_name(kind), spec=spec)
