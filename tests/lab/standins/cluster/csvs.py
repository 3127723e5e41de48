"""OLM's own operator: runs each ClusterServiceVersion, and copies it to the namespaces that it serves."""

from . import catalog
from .images import COMPONENT_IMAGES
from .kinds import manifest
from .objects import is_deleting, is_rolled_out, labels_of, name_of, namespace_of, status_of
from .workloads import MASTERS, deployment, pod_spec, sleeper

KIND = "ClusterServiceVersion"
COPIED_FROM = "olm.copiedFrom"


def reconcile(api, state):
    originals = [csv for csv in api.list(KIND) if COPIED_FROM not in labels_of(csv)]
    copies = set()
    for csv in originals:
        heirs = [each for each in api.list(KIND, namespace_of(csv)) if each["spec"].get("replaces") == name_of(csv)]
        if heirs and status_of(heirs[0]).get("phase") == "Succeeded":
            api.delete(csv)
            continue
        outcome = ("Replacing", "BeingReplaced", f"being replaced by csv: {name_of(heirs[0])}") if heirs else None
        status = dict(zip(("phase", "reason", "message"), outcome or _run(api, state, csv), strict=True))
        api.set_status(csv, status)
        copies |= _copy(api, csv, status)
    for csv in api.list(KIND):
        if COPIED_FROM in labels_of(csv) and (namespace_of(csv), name_of(csv)) not in copies:
            api.delete(csv)


def _targets(group):
    return group.get("spec", {}).get("targetNamespaces", [])


def _run(api, state, csv):
    """Take the next step, and return the phase, the reason and the message."""
    groups = api.list("OperatorGroup", namespace_of(csv))
    if not groups:
        return "Failed", "NoOperatorGroup", "csv in namespace with no operatorgroups"
    if len(groups) > 1:
        return "Failed", "TooManyOperatorGroups", "csv created in namespace with multiple operatorgroups"
    if len(_targets(groups[0])) > 1:
        return "Failed", "UnsupportedOperatorGroup", "MultiNamespace InstallModeType not supported"
    if state.faults.get("csv_fails"):
        return "Failed", "InstallCheckFailed", "install failed: deployment npu-operator not ready before timeout"
    phase = status_of(csv).get("phase")
    if phase in (None, "Failed"):
        return "Pending", "RequirementsUnknown", "requirements not yet checked"
    if phase == "Pending":
        return "InstallReady", "AllRequirementsMet", "all requirements found, attempting install"
    deployments = [api.apply(each) for each in _deployments(api, state, csv)]
    if waiting := [name_of(each) for each in deployments if not is_rolled_out(each)]:
        return "Installing", "InstallWaiting", f"installing: waiting for deployment {waiting[0]} to become ready"
    api.install(catalog.definitions(state, csv["spec"]["version"]))
    return "Succeeded", "InstallSucceeded", "install strategy completed with no errors"


def _deployments(api, state, csv):
    namespace = namespace_of(csv)
    placement = {"nodeSelector": MASTERS}
    for subscription in api.list("Subscription", namespace):
        config = subscription["spec"].get("config", {})
        placement |= {key: config[key] for key in ("nodeSelector", "tolerations") if key in config}
    names = ["npu-operator"]
    if catalog.has_ctl(state, csv["spec"]["version"]):
        names.append("npu-operator-controller-manager")
    pod = pod_spec(sleeper("manager", COMPONENT_IMAGES["operator"]), **placement)
    return [deployment(name, namespace, pod, owner=csv) for name in names]


def _copy(api, csv, status):
    origin = namespace_of(csv)
    groups = api.list("OperatorGroup", origin)
    if len(groups) != 1 or len(_targets(groups[0])) > 1:
        return set()
    live = {name_of(namespace) for namespace in api.list("Namespace") if not is_deleting(namespace)}
    targets = live.intersection(_targets(groups[0]) or live) - {origin}
    for target in targets:
        existing = api.get(KIND, name_of(csv), target)
        if not existing or COPIED_FROM in labels_of(existing):
            copy = api.apply(manifest(KIND, name_of(csv), target, {COPIED_FROM: origin}, spec=csv["spec"]))
            api.set_status(copy, {"phase": status["phase"], "reason": "Copied"})
    return {(target, name_of(csv)) for target in targets}
