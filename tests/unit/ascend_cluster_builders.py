"""Objects of Ascend's side of the cluster, made from the JSON that an API server sends."""

from dataclasses import replace

from plugins.plugin_utils.core.names import OURS
from plugins.plugin_utils.core.typed import ByType
from plugins.plugin_utils.kube.cluster import Api
from plugins.plugin_utils.vendors.ascend.cluster.controller import Controller
from plugins.plugin_utils.vendors.ascend.cluster.olm_objects import Csv, InstallPlan, Manifest, Olm, Subscription
from plugins.plugin_utils.vendors.ascend.cluster.policy import POLICY_API, Policy
from plugins.plugin_utils.vendors.ascend.tables import table
from tests.unit.builders import TOOLS, cluster, node

SHA = "a" * 64
ZIP = "/srv/Ascend-helm-deploy-tool_26.1.0_linux.zip"
MINDCLUSTER = {"npu_operator_delivery": "mindcluster", "npu_mindcluster_package": ZIP, "npu_mindcluster_sha256": SHA}
HELM = {"npu_operator_delivery": "helm", "npu_operator_version": "1.1.1", "npu_operator_chart_sha256": SHA}
FILES = {ZIP: SHA, "/srv/npu-operator.v1.2.4.tgz": ""}
WITH_FILES = replace(TOOLS, controller=ByType((Controller(frozenset({"helm", "violet"}), FILES, True),)))
CONTROL = {"NPUOperatorCtl": Api("npu-operator.alauda.io/v1", "npuoperatorctls")}


def policy(driver=True, version="25.5.0", ours=True, reason="Reconciled", spec=None, **switches):
    on = {"driver": driver, "devicePlugin": True, "ociRuntime": driver, "exporter": True, **switches}
    rows = table("components").values()
    sections = [name for row in rows for name in (row["section"], row.get("companion_section")) if name]
    full = {name: {"managed": on.get(name, False)} for name in sections} | {"operator": {}, "daemonsets": {}}
    full["driver"] |= {"version": version.upper(), "env": [{"name": "DRIVER_VERSION", "value": version.upper()}]}
    status = {"phase": "Ready", "conditions": [{"type": "Ready", "status": "True", "reason": reason}]}
    metadata = {"name": "cluster", "labels": OURS if ours else {}}
    return Policy.of(POLICY_API, {"metadata": metadata, "spec": spec or full, "status": status})


def manifest(*versions):
    names = [f"npu-operator.v{version}" for version in versions]
    channel = {"name": "stable", "currentCSV": names[-1], "entries": [{"name": name} for name in names]}
    source = {"catalogSource": "platform", "catalogSourceNamespace": "cpaas-system"}
    return Manifest.of({"status": {**source, "defaultChannel": "stable", "channels": [channel]}})


def subscription(ours=True, spec=None, **status):
    metadata = {"name": "npu-operator", "namespace": "npu-operator", "labels": OURS if ours else {}}
    return Subscription.of({"metadata": metadata, "spec": spec or {}, "status": status})


def csv(version="1.2.0", **status):
    metadata = {"name": f"npu-operator.v{version}", "namespace": "npu-operator"}
    return Csv.of({"metadata": metadata, "status": status or {"phase": "Succeeded"}})


def installed(*nodes, version="1.2.0", offered=("1.2.0",), apis=None, **fields):
    """An ACP cluster with the operator installed."""
    olm = Olm(subscription(installedCSV=f"npu-operator.v{version}"), manifest(*offered), csvs=[csv(version)])
    served = {"NPUClusterPolicy": Api(POLICY_API, "npuclusterpolicies"), **(apis or {})}
    return cluster(*nodes, **{"olm": olm, "apis": served, "policy": policy()} | fields)


def awaiting(*csv_names, name="plan", approved=False, ours=True, csvs=()):
    """Subscribed to 1.2.0, with an InstallPlan for these CSVs."""
    spec = {"approved": approved, "clusterServiceVersionNames": list(csv_names)}
    pending = InstallPlan.of({"metadata": {"name": name, "namespace": "npu-operator"}, "spec": spec})
    subscribed = subscription(ours, {"startingCSV": "npu-operator.v1.2.0"}, installPlanRef={"name": name})
    olm = Olm(subscribed, manifest("1.2.0"), install_plans=[pending], csvs=list(csvs))
    return installed(node("a"), olm=olm, policy=None)
