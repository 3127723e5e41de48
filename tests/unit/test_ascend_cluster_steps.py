"""Each step of the cluster's side, against a cluster that goes through the given readings."""

import itertools
import zipfile
from dataclasses import dataclass, field, replace
from pathlib import Path

import pytest

from plugins.plugin_utils.config.run import Goal
from plugins.plugin_utils.core.errors import Failure
from plugins.plugin_utils.core.steps import Tag
from plugins.plugin_utils.core.typed import ByType
from plugins.plugin_utils.core.waiting import Waiter
from plugins.plugin_utils.host.extension import ClusterWork
from plugins.plugin_utils.host.node_plan import Progress
from plugins.plugin_utils.kube.client import Kube
from plugins.plugin_utils.kube.cluster import Api, Reference
from plugins.plugin_utils.vendors.ascend.cluster import health
from plugins.plugin_utils.vendors.ascend.cluster.controller import Controller
from plugins.plugin_utils.vendors.ascend.cluster.helm_releases import HelmRelease
from plugins.plugin_utils.vendors.ascend.cluster.olm_objects import Olm
from plugins.plugin_utils.vendors.ascend.cluster.platform import OfferedPlugin, Platform
from plugins.plugin_utils.vendors.ascend.cluster.reading import WHITELIST
from tests.unit.ascend_cluster_builders import (
    MINDCLUSTER,
    SHA,
    WITH_FILES,
    awaiting,
    csv,
    installed,
    manifest,
    policy,
)
from tests.unit.builders import cluster, host, node, plan, steps, working


@dataclass
class ScriptedLink:
    readings: list
    objects: dict = field(default_factory=dict)
    writes: list = field(default_factory=list)

    @property
    def kube(self):
        return Kube(self.send)

    def send(self, method, path, query, body):
        if method == "GET":
            return (200, self.objects[path]) if path in self.objects else (404, "")
        self.writes.append((method, path, body))
        return 200, body

    def read(self, nodes):
        """The last reading stays."""
        return self.readings.pop(0) if len(self.readings) > 1 else self.readings[0]

    def share_pull_secrets(self, choices):
        return False


def working_on(planned_from, *later, seen=None, run=WITH_FILES, folder=Path()):
    seen = seen or host("a")
    result = plan([seen], planned_from, run)
    waiter = Waiter(print, clock=itertools.count().__next__, sleep=lambda seconds: None)
    hosts, link = [Progress("a", result.nodes["a"], vendor="ascend")], ScriptedLink(list(later) or [planned_from])
    link.settings = seen.settings.fleet
    return ClusterWork(link, waiter, run, result.choices, result.cluster, planned_from, hosts, folder)


def begin(work, name):
    return next(step for step in work.plan.steps if step.name == name).begin(work)


def failure_of(action, *arguments):
    with pytest.raises(Failure) as raised:
        action(*arguments)
    return raised.value.problems[0]


def test_what_another_run_has_done_is_not_done_again():
    work = working_on(cluster(node("a")), installed(node("a")))
    assert [begin(work, name) for name in ("subscribe", "operator", "form", "confirm")] == [None] * 4
    assert (work.link.writes, work.changed) == ([], False)


def test_a_run_that_gave_the_driver_another_owner_stops_this_one():
    work = working_on(cluster(node("a")), installed(node("a"), policy=policy(driver=False)))
    assert failure_of(begin, work, "subscribe").code == "other-run"


def test_our_own_form_without_effect_is_not_blamed_on_another_run():
    work = working_on(cluster(node("a")), installed(node("a"), policy=policy(driver=False)))
    assert failure_of(begin, work, "confirm").code == "switch-ignored"


def test_the_subscription_waits_until_an_upload_shows_in_the_catalog():
    empty, offering = cluster(node("a"), olm=Olm()), cluster(node("a"), olm=Olm(manifest=manifest("1.2.4")))
    seen = host("a", npu_operator_uploads="/srv/npu-operator.v1.2.4.tgz")
    work = working_on(empty, empty, empty, offering, seen=seen)
    assert begin(work, "upload")["commands"][0][2] == "/srv/npu-operator.v1.2.4.tgz"
    assert begin(work, "subscribe")["definitions"][-1]["spec"]["startingCSV"] == "npu-operator.v1.2.4"


def test_each_version_on_the_way_is_approved_once_and_then_the_form_is_known():
    first, second = awaiting("npu-operator.v1.1.9", name="first"), awaiting("npu-operator.v1.2.0", name="second")
    installing = awaiting("npu-operator.v1.1.9", name="first", approved=True)
    work = working_on(cluster(node("a")), first, first, installing, second, installed(node("a"), policy=None))
    assert work.plan.arguments()["form"] == {"definitions": []}
    begin(work, "operator")
    assert [(path.rpartition("/")[2], body) for __, path, body in work.link.writes] == [
        (name, {"spec": {"approved": True}}) for name in ("first", "second")
    ]
    assert work.changed
    assert begin(work, "form")["definitions"][0]["kind"] == "NPUClusterPolicy"


def test_a_plan_that_turns_out_to_be_shared_is_not_approved():
    work = working_on(cluster(node("a")), awaiting("npu-operator.v1.2.0", "etcd.v9"))
    assert failure_of(begin, work, "operator").code == "shared-install-plan"
    assert work.link.writes == []


def test_a_failed_csv_is_reported_with_its_reason():
    failed = csv(phase="Failed", reason="InstallCheckFailed", message="install timeout.")
    problem = failure_of(begin, working_on(awaiting("npu-operator.v1.2.0", approved=True, csvs=[failed])), "operator")
    assert problem.code == "csv-failed"
    assert problem.found.endswith("is Failed: InstallCheckFailed: install timeout")


def test_the_whitelist_is_extended_and_keeps_its_entries():
    apis = {"ImageWhiteList": Api("app.alauda.io/v1alpha1", "imagewhitelists")}
    state = cluster(node("a"), olm=Olm(manifest=manifest("1.2.4")), apis=apis)
    work = working_on(state, seen=host("a", npu_driver_image_tag="mine"))
    work.link.objects[WHITELIST] = {"metadata": {"resourceVersion": "7"}, "spec": {"repoList": ["theirs"]}}
    begin(work, "whitelist")
    spec = {"repoList": ["theirs", "registry.example.com/mlops/ascend-driver:mine"]}
    assert work.link.writes == [("PATCH", WHITELIST, {"metadata": {"resourceVersion": "7"}, "spec": spec})]
    assert work.changed


def test_the_nfd_plugin_is_asked_for_in_the_global_cluster():
    offered = [OfferedPlugin("nfd", "v0.17.4"), OfferedPlugin("nfd", "v0.9.0")]
    platform = Platform("business", global_was_read=True, offered=offered)
    state = replace(cluster(node("a"), platform=platform), workloads=[])
    arguments = begin(working_on(state, seen=host("a", npu_global_kubeconfig="/srv/global")), "nfd_plugin")
    assert (arguments["kubeconfig"], arguments["context"]) == ("/srv/global", "")
    assert arguments["definitions"][0]["spec"]["version"] == "v0.17.4"


def test_mindclusters_charts_come_out_of_its_zip(tmp_path):
    package = tmp_path / "Ascend-helm-deploy-tool_26.1.0_linux.zip"
    with zipfile.ZipFile(package, "w") as archive:
        for name in ("mindcluster", "mindcluster-crds"):
            archive.writestr(f"charts/{name}-deploy-tool-26.1.0.tgz", name)
    run = replace(WITH_FILES, controller=ByType((Controller(frozenset({"helm"}), {str(package): SHA}),)))
    seen = host("a", **MINDCLUSTER | {"npu_mindcluster_package": str(package)})
    arguments = begin(working_on(cluster(node("a")), seen=seen, run=run, folder=tmp_path), "charts")
    assert [Path(item["chart"]).read_text() for item in arguments["releases"]] == ["mindcluster-crds", "mindcluster"]
    assert arguments["record"]["data"]["release.mindcluster"] == "default"


def test_alaudas_operator_is_healthy_only_with_its_service_monitor():
    work = working_on(installed(node("a")))
    assert failure_of(health.await_health, work).code == "no-servicemonitor"
    monitors = {"items": [{"metadata": {"name": health.SERVICE_MONITOR}}]}
    work.link.objects["/apis/monitoring.coreos.com/v1/servicemonitors"] = monitors
    health.await_health(work)


def test_removal_takes_nfd_last_and_keeps_the_crds_with_their_record():
    names = ("node-feature-discovery", "mindcluster", "mindcluster-crds")
    releases = {name: HelmRelease(name, "default", "deployed", "26.1.0", {}, True) for name in names}
    state = cluster(node("a"), releases=releases, record=Reference("v1", "ConfigMap", "npuops-provision"))
    run = replace(WITH_FILES, goal=Goal.UNINSTALL, tags=frozenset({Tag.REMOVAL}))
    result = plan([host("a", working(), npu_uninstall_confirm=True, **MINDCLUSTER)], state, run).cluster
    assert steps(result) == ["remove_releases"]
    removed = result.arguments()["remove_releases"]["releases"]
    assert [item["name"] for item in removed] == ["mindcluster", "node-feature-discovery"]
