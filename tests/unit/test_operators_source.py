"""What the vendors' own source asks of the cluster's side."""

from dataclasses import replace

import pytest

from plugins.plugin_utils.kube.client import Kube
from plugins.plugin_utils.vendors.ascend.choices import Choices
from plugins.plugin_utils.vendors.ascend.cluster import form
from plugins.plugin_utils.vendors.ascend.cluster.olm_objects import Olm
from tests.unit.ascend_cluster_builders import MINDCLUSTER, WITH_FILES, installed, manifest, policy
from tests.unit.builders import cluster, codes, host, node, plan, working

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
