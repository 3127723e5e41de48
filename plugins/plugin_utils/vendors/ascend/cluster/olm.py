"""Plans Alauda's operator through OLM. Each step is planned when the one before it shows in the cluster."""

from __future__ import annotations

import re
from pathlib import PurePath

from .. import versions
from ..cluster.state import Cluster, is_ours, query
from ..model import OURS, Json, Plan, listing
from ..settings import FleetSettings
from . import form
from .context import Choices, Run

API = "operators.coreos.com/v1alpha1"
FIRST_ACP = "4.0.0"
FIRST_PREBUILT = "1.2.4"


def _version_of(csv_name: str | None) -> str:
    return (csv_name or "").partition(".v")[2].lower()


def _offers(settings: FleetSettings, cluster: Cluster) -> dict[str, Json]:
    """The catalog's channel for each version; the default channel wins."""
    default = query("status.defaultChannel", cluster.manifest)
    channels = [
        item
        for item in query("status.channels", cluster.manifest) or []
        if settings.operator_channel in ("", item["name"])
    ]
    return {
        _version_of(name): channel
        for channel in sorted(channels, key=lambda item: item["name"] == default)
        for name in [channel["currentCSV"], *(query("entries[].name", channel) or [])]
    }


def subscribed_version(cluster: Cluster) -> str:
    return _version_of(query("status.installedCSV || spec.startingCSV || status.currentCSV", cluster.subscription))


def operator_version(settings: FleetSettings, cluster: Cluster, upgrading: bool) -> str:
    """What is subscribed stays, until an upgrade. Otherwise: the user's, an upload's, or the head of the channel."""
    subscribed = settings.operator_version if upgrading and settings.operator_version else subscribed_version(cluster)
    names = (PurePath(path).name for path in settings.operator_uploads)
    uploaded = [
        found for name in names if settings.operator_package in name for found in re.findall(r"\d+\.\d+\.\d+", name)[:1]
    ]
    channel = settings.operator_channel or query("status.defaultChannel", cluster.manifest)
    heads = [_version_of(item["currentCSV"]) for item in _offers(settings, cluster).values() if item["name"] == channel]
    return next(filter(None, [subscribed, settings.operator_version, *uploaded, *heads]), "")


def has_prebuilt_driver(version: str) -> bool:
    return bool(version) and versions.sort_key(version) >= versions.sort_key(FIRST_PREBUILT)


def is_offered(choices: Choices, cluster: Cluster) -> bool:
    return bool(choices.operator_version) and choices.operator_version in (
        subscribed_version(cluster),
        *_offers(choices.settings, cluster),
    )


def csv_name(choices: Choices) -> str:
    return f"{choices.settings.operator_package}.v{choices.operator_version}"


def csv(choices: Choices, cluster: Cluster) -> Json:
    return next((item for item in cluster.csvs if item["metadata"]["name"].lower() == csv_name(choices)), {})


def install_plan(choices: Choices, cluster: Cluster) -> Json:
    """The Subscription's own plan, if it is for our version or on the way there. The next in line would go past it."""
    current = query("status.installPlanRef.name", cluster.subscription)
    for item in (item for item in cluster.install_plans if item["metadata"]["name"] == current):
        for name in item["spec"]["clusterServiceVersionNames"]:
            if _is_ours(choices, name) and versions.sort_key(_version_of(name)) <= versions.sort_key(
                choices.operator_version
            ):
                return item
    return {}


def awaits_approval(choices: Choices, cluster: Cluster) -> bool:
    return query("spec.approved", install_plan(choices, cluster)) is False


def _is_ours(choices: Choices, name: str) -> bool:
    return name.startswith(f"{choices.settings.operator_package}.v")


def plan(choices: Choices, cluster: Cluster, run: Run, needs_upload: bool) -> Plan:
    result, settings = Plan(), choices.settings
    if "Subscription" not in cluster.apis:
        fix = "set npu_operator_delivery to helm or mindcluster, which need no OLM"
        result.block("no-olm", "this cluster has no Operator Lifecycle Manager", "OLM, as ACP has", fix)
        return result
    _check_platform(cluster, result)
    if settings.operator_uploads and (needs_upload or not is_offered(choices, cluster)):
        _upload(settings, cluster, run, result)
    elif not is_offered(choices, cluster):
        offered = listing(_offers(settings, cluster)) or "no version"
        fix = "name the operator's package file in npu_operator_uploads, or correct npu_operator_version"
        result.block(
            "not-in-catalog",
            f"the catalog has {offered} of {settings.operator_package}",
            choices.operator_version or "it",
            fix,
        )
    if settings.operator_uploads and not choices.operator_version:
        found = "neither the catalog nor an upload's file name gives the operator's version"
        result.block("operator-version", found, "it, to know how the driver ships", "set npu_operator_version")
    if settings.operator_version and settings.operator_version != choices.operator_version:
        result.notes.append(
            f"operator {choices.operator_version} stays; upgrade.yml would move it to {settings.operator_version}"
        )
    _subscribe(choices, cluster, result)
    _form(choices, cluster, result)
    return result


def _check_platform(cluster: Cluster, result: Plan) -> None:
    version = cluster.platform.get("version", "")
    if version and int(re.sub(r"^v|\..*", "", version)) < int(FIRST_ACP.partition(".")[0]):
        result.block("acp-version", f"ACP {version}", f"ACP {FIRST_ACP} or later", "upgrade ACP")
    elif cluster.platform and not version and not cluster.subscription:
        result.notes.append("ACP's version is kept in its global cluster; set npu_global_kubeconfig to have it checked")


def _upload(settings: FleetSettings, cluster: Cluster, run: Run, result: Plan) -> None:
    address = settings.platform_address or cluster.platform.get("url", "")
    wants = {
        "violet on the controller's PATH": "violet" in run.programs,
        "npu_platform_address": address,
        "npu_platform_token, or npu_platform_username and npu_platform_password": run.platform_login,
        **{f"the file {path}": path in run.files for path in settings.operator_uploads},
    }
    for want in (want for want, present in wants.items() if not present):
        result.block("upload", "packages must be uploaded to the platform", want, "supply it")
    options = ["--platform-address", address, "--clusters", cluster.platform.get("cluster") or "global"]
    commands = [["violet", "push", path, *options] for path in settings.operator_uploads]
    result.add("upload", f"upload {listing(settings.operator_uploads)} with violet", commands=commands)


def _subscribe(choices: Choices, cluster: Cluster, result: Plan) -> None:
    settings, name = choices.settings, csv_name(choices)
    namespace = query("metadata.namespace", cluster.subscription) or settings.operator_namespace
    if "operator_namespace" in settings.given and namespace != settings.operator_namespace:
        fix = "correct npu_operator_namespace, or uninstall the operator first"
        result.block("operator-namespace", f"the operator is in {namespace}", settings.operator_namespace, fix)
    if not cluster.subscription:
        if len(cluster.operator_groups) > 1:
            found = f"{len(cluster.operator_groups)} OperatorGroups in {namespace}"
            result.block("operator-group", found, "at most one", "choose another npu_operator_namespace")
        channel = _offers(settings, cluster).get(choices.operator_version)
        objects = _subscription_objects(choices, cluster, namespace, channel) if channel else []
        result.add("subscribe", f"subscribe to {name} in {namespace}", definitions=objects)
    if query("status.phase", csv(choices, cluster)) == "Succeeded":
        return
    result.add("operator", f"approve {name} alone, and wait until it has succeeded")
    pending = install_plan(choices, cluster)
    if awaits_approval(choices, cluster):
        others = [other for other in pending["spec"]["clusterServiceVersionNames"] if not _is_ours(choices, other)]
        if not is_ours(cluster.subscription):
            result.block(
                "foreign-subscription",
                "a Subscription that we did not create awaits approval",
                name,
                "approve or delete it",
            )
        elif others:
            fix = "approve it yourself, or give the operator a namespace of its own"
            result.block("shared-install-plan", f"its InstallPlan also installs {listing(others)}", f"only {name}", fix)
        metadata = {"name": pending["metadata"]["name"], "namespace": namespace}
        approval = {"apiVersion": API, "kind": "InstallPlan", "metadata": metadata, "spec": {"approved": True}}
        result.add("approve", f"approve InstallPlan {metadata['name']}", definitions=[approval])


def _subscription_objects(choices: Choices, cluster: Cluster, namespace: str, channel: Json) -> list[Json]:
    package, status = choices.settings.operator_package, cluster.manifest["status"]
    metadata = {"name": package, "namespace": namespace, "labels": OURS}
    everywhere = "AllNamespaces" in (
        query("currentCSVDesc.installModes[?supported].type", channel) or ["AllNamespaces"]
    )
    objects: list[Json] = []
    if namespace not in cluster.namespaces:
        objects.append({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace, "labels": OURS}})
    if not cluster.operator_groups:
        spec = {} if everywhere else {"targetNamespaces": [namespace]}
        objects.append(
            {"apiVersion": "operators.coreos.com/v1", "kind": "OperatorGroup", "metadata": metadata, "spec": spec}
        )
    annotations = {"cpaas.io/target-namespaces": "" if everywhere else namespace} if cluster.platform else {}
    subscription = {
        "name": package,
        "channel": channel["name"],
        "source": status["catalogSource"],
        "sourceNamespace": status["catalogSourceNamespace"],
        "startingCSV": csv_name(choices),
        "installPlanApproval": "Manual",
    }
    return [
        *objects,
        {
            "apiVersion": API,
            "kind": "Subscription",
            "metadata": {**metadata, "annotations": annotations},
            "spec": subscription,
        },
    ]


def _form(choices: Choices, cluster: Cluster, result: Plan) -> None:
    settings, current = choices.settings, cluster.control or cluster.policy
    if current and not is_ours(current):
        return
    switched_on = listing((key for key, on in choices.switches.items() if on), 12)
    summary = f"fill in the deployment form, with {switched_on} on"
    own_registry = settings.image_registry not in ("", cluster.platform.get("registry"))
    uses_control = "NPUOperatorCtl" in cluster.apis or has_prebuilt_driver(choices.operator_version)
    if own_registry and uses_control and "image_registry" not in settings.operator_form_fields:
        fix = "push the package there with violet, or name the field as image_registry in npu_operator_form_fields"
        result.block(
            "registry-field",
            "NPUOperatorCtl's field for a registry is unpublished",
            "its name, for npu_image_registry",
            fix,
        )
    if "operator" in result.steps or not cluster.apis.keys() & {"NPUOperatorCtl", "NPUClusterPolicy"}:
        result.add("form", summary, definitions=[])
        return
    wanted = form.definition(choices, cluster, csv(choices, cluster))
    if not form.contains(current.get("spec"), wanted["spec"]):
        result.add("form", summary, definitions=[wanted])
