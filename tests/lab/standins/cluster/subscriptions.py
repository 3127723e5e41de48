"""OLM's catalog operator: from a Subscription, through an InstallPlan, to a CSV."""

import hashlib

from . import catalog
from .acp import SYSTEM_NAMESPACE
from .kinds import ANYTHING, STRING, STRINGS, crd, fields, manifest
from .objects import annotations_of, condition, labels_of, name_of, namespace_of, status_of

TARGET_NAMESPACES = "cpaas.io/target-namespaces"
_SUBSCRIPTION = fields(
    required=["name", "source", "sourceNamespace"],
    config=ANYTHING,
    **dict.fromkeys(["name", "source", "sourceNamespace", "channel", "startingCSV", "installPlanApproval"], STRING),
)


def install(api):
    definitions = [crd(kind) for kind in ("CatalogSource", "PackageManifest", "InstallPlan", "ClusterServiceVersion")]
    group = fields(targetNamespaces=STRINGS, upgradeStrategy=STRING)
    api.install([*definitions, crd("Subscription", _SUBSCRIPTION), crd("OperatorGroup", group)])


def reconcile(api, state):
    for subscription in api.list("Subscription"):
        if "status" not in subscription:
            _create_operator_group(api, subscription)
        api.set_status(subscription, _advance(api, state, subscription))


def _create_operator_group(api, subscription):
    """ACP's own example creates no group, and a deleted one stays deleted."""
    namespace, targets = namespace_of(subscription), annotations_of(subscription).get(TARGET_NAMESPACES)
    if targets is not None and not api.list("OperatorGroup", namespace):
        spec = {"targetNamespaces": targets.split(",")} if targets else {}
        api.apply(manifest("OperatorGroup", namespace, namespace, spec=spec))


def _advance(api, state, subscription):
    """Take the next step for a Subscription, and return its status."""
    namespace = namespace_of(subscription)
    status = dict(status_of(subscription))
    healthy = condition(subscription, "CatalogSourcesUnhealthy", False, "AllCatalogSourcesHealthy")

    def report(*problem, **changes):
        problems = [condition(subscription, problem[0], True, *problem[1:])] if problem else []
        return status | changes | {"conditions": [healthy, *problems]}

    installed = api.get("ClusterServiceVersion", status.get("installedCSV"), namespace)
    if not installed and status.pop("installedCSV", None):
        status.clear()
    if unresolved := _resolution_failure(api, state, subscription, status):
        return report("ResolutionFailed", *unresolved)
    target = _next_csv(state, subscription, installed)
    if not target:
        return report(state="AtLatestKnown", currentCSV=name_of(installed))

    plan_name = _plan_name(subscription, target, installed)
    plan = api.get("InstallPlan", plan_name, namespace)
    if not plan and status.get("installPlanRef", {}).get("name") == plan_name:
        return report("InstallPlanMissing", "ReferencedInstallPlanNotFound")
    plan = plan or _create_plan(api, subscription, plan_name, target)
    reference = {"apiVersion": plan["apiVersion"], "kind": "InstallPlan", "name": plan_name, "namespace": namespace}
    status |= {"state": "UpgradePending", "currentCSV": target, "installPlanRef": reference}

    if plan["spec"]["approval"] != "Manual":
        failure = ("InstallComponentFailed", "this operator supports only the Manual approval strategy")
        api.set_status(plan, {"phase": "Failed", "conditions": [condition(plan, "Installed", False, *failure)]})
        return report("InstallPlanFailed", *failure)
    if not plan["spec"].get("approved"):
        api.set_status(plan, {"phase": "RequiresApproval"})
        return report("InstallPlanPending", "RequiresApproval")
    if status_of(plan).get("phase") != "Installing":
        api.set_status(plan, {"phase": "Installing"})
        return report("InstallPlanPending", "Installing")
    _create_csv(api, state, subscription, target, installed)
    api.set_status(plan, {"phase": "Complete", "conditions": [condition(plan, "Installed", True, "")]})
    return report(installedCSV=target)


def _resolution_failure(api, state, subscription, status):
    spec, offered = subscription["spec"], catalog.versions(state)
    source = f"{spec['sourceNamespace']}/{spec['source']}"
    if not api.get("CatalogSource", spec["source"], spec["sourceNamespace"]):
        return "ErrorPreventedResolution", f"error using catalogsource {source}: not found"
    if spec["name"] != catalog.PACKAGE or source != f"{SYSTEM_NAMESPACE}/{catalog.source(state)}" or not offered:
        return "ConstraintsNotSatisfiable", f"no operators found in package {spec['name']} in catalog {source}"
    if spec.get("channel", catalog.CHANNEL) != catalog.CHANNEL:
        return "ConstraintsNotSatisfiable", f"no operators found in channel {spec['channel']} of {spec['name']}"
    if "installedCSV" in status:
        return None
    if spec.get("startingCSV") and spec["startingCSV"] not in map(catalog.csv_name, offered):
        return "ConstraintsNotSatisfiable", f"no operators found with name {spec['startingCSV']} in catalog {source}"
    for csv in api.list("ClusterServiceVersion", namespace_of(subscription)):
        if "olm.copiedFrom" not in labels_of(csv) and name_of(csv) != status.get("currentCSV"):
            return "ConstraintsNotSatisfiable", f"{name_of(csv)} exists and is not referenced by a subscription"
    return None


def _next_csv(state, subscription, installed):
    offered = catalog.versions(state)
    if not installed:
        return subscription["spec"].get("startingCSV") or catalog.csv_name(offered[-1])
    running = catalog.version_key(installed["spec"]["version"])
    return next((catalog.csv_name(version) for version in offered if catalog.version_key(version) > running), None)


def _approval(subscription):
    return subscription["spec"].get("installPlanApproval", "Automatic")


def _plan_name(subscription, target, installed):
    seed = f"{subscription['metadata']['uid']} {_approval(subscription)} {target} {bool(installed)}"
    return f"install-{hashlib.sha256(seed.encode()).hexdigest()[:5]}"


def _create_plan(api, subscription, name, target):
    approval = _approval(subscription)
    spec = {"approval": approval, "approved": approval != "Manual", "clusterServiceVersionNames": [target]}
    return api.apply(manifest("InstallPlan", name, namespace_of(subscription), owner=subscription, spec=spec))


def _create_csv(api, state, subscription, name, replaced):
    spec = catalog.description(state, catalog.version_of(name))
    annotations = spec.pop("annotations")
    if replaced:
        spec["replaces"] = name_of(replaced)
    namespace = namespace_of(subscription)
    labels = {f"operators.coreos.com/{catalog.PACKAGE}.{namespace}"[:84]: ""}
    api.apply(manifest("ClusterServiceVersion", name, namespace, labels, annotations, spec=spec))
    state.record("olm", "install", namespace, name)
