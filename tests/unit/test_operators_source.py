"""What the vendors' own source asks of the cluster's side."""

from dataclasses import replace

import pytest

from plugins.plugin_utils.core.errors import Failure
from plugins.plugin_utils.kube.client import Kube
from plugins.plugin_utils.releases.charts import Chart
from plugins.plugin_utils.vendors.ascend.choices import Choices
from plugins.plugin_utils.vendors.ascend.cluster import form
from plugins.plugin_utils.vendors.ascend.cluster.helm_releases import HelmRelease
from plugins.plugin_utils.vendors.ascend.cluster.olm_objects import Olm
from plugins.plugin_utils.vendors.ascend.cluster.platform import OfferedPlugin, Platform
from tests.unit.ascend_cluster_builders import HELM, MINDCLUSTER, SHA, WITH_FILES, installed, manifest, policy
from tests.unit.builders import CONTAINERD, cluster, codes, host, node, plan, working, workload

DOCKER = "docker://24.0.7"


@pytest.mark.parametrize(("engine", "runtime_class"), [("containerd://1.7.20", "ascend"), (DOCKER, "")])
def test_the_validation_pod_names_no_runtime_class_under_docker(engine, runtime_class):
    seen, item = host("a", **MINDCLUSTER), node("a", engine=engine)
    choices = plan([seen], cluster(item), WITH_FILES).choices
    placement = seen.vendor.pod_placement(seen, item, choices, WITH_FILES, Kube(lambda *request: (404, "")))
    assert placement == {"runtimeClassName": runtime_class}


@pytest.mark.parametrize(
    ("fields", "blocked"),
    [
        ({"engine": DOCKER}, True),
        ({"kubelet_version": "v1.25.16"}, True),
        ({"kubelet_version": "v1.9.1"}, True),
        ({"kubelet_version": "v1.27.0+k3s1"}, False),
        ({"kubelet_version": "v1.34.3"}, False),
    ],
)
def test_a_node_without_a_card_can_stop_the_operator(fields, blocked):
    nodes = node("a"), node("cpu", **fields)
    assert codes(plan([host("a")], cluster(*nodes)).cluster) == (["operator-nodes"] if blocked else [])
    assert "operator-nodes" not in codes(plan([host("a")], installed(*nodes)).cluster)
    assert "operator-nodes" not in codes(plan([host("a", **MINDCLUSTER)], cluster(*nodes), WITH_FILES).cluster)


@pytest.mark.parametrize(("version", "owner"), [("1.2.0", "host"), ("1.2.4", "operator")])
def test_an_operator_with_cdi_gets_the_runtime_over_a_hosts_driver(version, owner):
    seen, offered = host("a", working()), cluster(node("a"), olm=Olm(manifest=manifest(version)))
    choices = plan([seen], offered).choices[Choices]
    assert (choices.driver_owner, choices.runtime_owner) == ("host", owner)
    existing = installed(node("a"), version=version, policy=policy(driver=False))
    assert plan([seen], existing).choices[Choices].runtime_owner == "host"


@pytest.mark.parametrize(
    ("name", "version"),
    [("npu-operator.v26.6.0-alauda.1.tgz", "26.6.0-alauda.1"), ("npu-operator.v1.2.4-amd64.tgz", "1.2.4")],
)
def test_an_uploads_name_gives_the_whole_version(name, version):
    assert plan([host("a", npu_operator_uploads=[f"/srv/{name}"])]).choices[Choices].operator_version == version


def test_a_private_registry_reaches_the_init_images():
    spec = policy().spec
    spec["driver"] |= {"initImageSpec": {"registry": "public.test", "repository": "installer"}}
    spec["ociRuntime"] |= {"initConfigImageSpec": {}}
    state = installed(node("a"), policy=replace(policy(), spec=spec))
    choices = plan([host("a", npu_image_registry="private.test")], state).choices[Choices]
    written = form.definition(choices, state, None)["spec"]
    assert written["driver"]["initImageSpec"] == {"registry": "private.test", "repository": "installer"}
    assert written["ociRuntime"]["initConfigImageSpec"] == {}


def test_a_node_that_is_down_stops_an_operator_that_has_deployed_nothing():
    nodes = node("a"), node("cpu", ready=False)
    assert codes(plan([host("a")], cluster(*nodes)).cluster) == ["operator-nodes"]
    failing = installed(*nodes, policy=policy(reason="ReconcileFailed"), workloads=[workload("ascend-device-plugin")])
    assert codes(plan([host("a")], failing).cluster) == []


def test_labels_that_feature_discovery_owns_are_left_to_it():
    labels = {"npu_node_labels": {"accelerator-type": "card-910b-2"}}
    assert codes(plan([host("a", **labels)]).nodes["a"]) == ["label-owner"]
    assert codes(plan([host("a", **labels, **MINDCLUSTER)], run=WITH_FILES).nodes["a"]) == []
    assert codes(plan([host("a", npu_master_nodes="node-a")]).cluster) == ["no-master"]


def test_another_default_runtime_blocks_a_node_that_gets_our_plugin():
    default = '[plugins."io.containerd.grpc.v1.cri".containerd]\ndefault_runtime_name = "nvidia"\n'
    nvidia = {"engines": {"containerd": {"text": CONTAINERD.replace("[", default + "[", 1)}}}
    assert codes(plan([host("a", nvidia, **MINDCLUSTER)], run=WITH_FILES).nodes["a"]) == ["default-runtime"]
    assert codes(plan([host("a", nvidia, npu_operator_delivery="none")]).nodes["a"]) == []


def test_pull_secrets_go_into_a_charts_policy_but_restart_no_driver():
    seen = host("a", npu_image_pull_secrets="pull", npu_driver_owner="operator", **HELM)
    sections = plan([seen]).cluster.arguments()["pull_secrets"]["sections"]
    assert sections == ["driver", "devicePlugin", "ociRuntime", "exporter"]
    release = HelmRelease("npu-operator", "npu-operator", "deployed", "1.1.1", {}, ours=True)
    state = cluster(node("a"), policy=policy(), releases={release.name: release}, workloads=[workload("npu-driver")])
    assert "driver" not in plan([seen], state).cluster.arguments()["pull_secrets"]["sections"]


@pytest.mark.parametrize(
    ("variables", "code"),
    [
        ({}, "no-chart-version"),
        ({"npu_operator_version": "1.1.1"}, "no-checksum"),
        ({"npu_operator_chart": "https://charts.example.com/npu-operator-1.1.1.tgz"}, "no-checksum"),
    ],
)
def test_a_remote_chart_needs_a_version_and_a_digest(variables, code):
    assert codes(plan([host("a", npu_operator_delivery="helm", **variables)]).cluster) == [code]


def test_nfds_own_chart_is_pinned_and_another_is_not():
    state = replace(cluster(node("a"), platform=None), workloads=[])
    (release,) = plan([host("a", **HELM)], state).cluster.arguments()["nfd_chart"]["releases"]
    assert len(release["sha256"]) == 64
    other = host("a", npu_nfd_chart="https://charts.example.com/nfd.tgz", **HELM)
    assert codes(plan([other], state).cluster) == ["no-checksum"]


def test_a_chart_with_another_digest_is_refused(tmp_path):
    (tmp_path / "chart.tgz").write_text("another chart")
    with pytest.raises(Failure, match="correct npu_operator_chart_sha256"):
        Chart("operator_chart", str(tmp_path / "chart.tgz"), sha256=SHA).fetch(tmp_path)


def test_on_acp_volcano_is_the_platforms_plugin():
    seen, platform = (
        host("a", npu_volcano_enabled=True, npu_clusterd_enabled=True),
        Platform("global", version="v4.1.0"),
    )
    assert codes(plan([seen], cluster(node("a"), platform=platform)).cluster) == ["no-volcano"]
    result = plan([seen], cluster(node("a"), platform=replace(platform, offered=[OfferedPlugin("volcano", "v1.12.4")])))
    (info,) = result.cluster.arguments()["volcano_plugin"]["definitions"]
    assert (info["metadata"]["labels"]["cpaas.io/module-name"], info["spec"]["version"]) == ("volcano", "v1.12.4")
    assert not result.choices[Choices].switches["volcano"]
