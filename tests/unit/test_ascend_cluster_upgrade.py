from dataclasses import replace

import pytest

from plugins.plugin_utils.config.run import Goal
from plugins.plugin_utils.core.steps import Phase
from plugins.plugin_utils.kube.cluster import Reference
from plugins.plugin_utils.kube.pods import Pod
from plugins.plugin_utils.vendors.ascend.cluster.helm_releases import HelmRelease
from plugins.plugin_utils.vendors.ascend.cluster.policy import Form
from tests.unit.ascend_cluster_builders import CONTROL, MINDCLUSTER, WITH_FILES, installed, policy
from tests.unit.builders import DEVICE_LABEL, cluster, codes, host, node, plan, working

UPGRADE = replace(WITH_FILES, goal=Goal.UPGRADE)
OLD = working("25.3.rc1", "7.8.0.2.212")


def by_operator(version, *others, pods=(), **variables):
    control = Form(Reference("npu-operator.alauda.io/v1", "NPUOperatorCtl", "form", "npu-operator", ours=True))
    newer = {"apis": CONTROL, "control": control} if version == "1.2.4" else {}
    nodes = [node("a", labels={DEVICE_LABEL: "true"}), *others]
    occupants = {"node-a": list(map(Pod.of, pods))}
    state = installed(*nodes, version=version, policy=policy(version="25.3.rc1"), pods=occupants, **newer)
    return plan(
        [host("a", OLD, npu_driver_version="25.5.0", npu_accept_irreversible=True, **variables)], state, UPGRADE
    ).cluster


def test_an_operator_that_cannot_wait_for_a_drain_is_refused():
    assert "npu_driver_owner=host" in by_operator("1.2.0").problems[0].fix
    assert not by_operator("1.2.0", npu_driver_owner="host").problems


def test_an_operator_that_can_is_set_to_wait_for_our_approval():
    driver = by_operator("1.2.4").arguments()["form"]["definitions"][0]["spec"]["driver"]
    assert (driver["version"], driver["upgradePolicy"]) == ("25.5.0", {"autoUpgrade": False})


def test_but_only_for_a_whole_idle_fleet():
    limits = {"name": "job", "resources": {"limits": {"huawei.com/Ascend910": "1"}}}
    job = {"metadata": {"name": "job", "namespace": "default"}, "spec": {"containers": [limits]}}
    assert "default/job holds a card" in by_operator("1.2.4", pods=[job]).problems[0].found
    assert "node-x is left out" in by_operator("1.2.4", node("x", labels={DEVICE_LABEL: "true"})).problems[0].found


@pytest.mark.parametrize("version", ["1.1.9", "1.2.4"])
def test_olm_goes_neither_back_nor_across_generations(version):
    state = installed(node("a"), policy=policy(driver=False), offered=("1.1.9", "1.2.0", "1.2.4"))
    result = plan([host("a", OLD, npu_operator_version=version, npu_accept_irreversible=True)], state, UPGRADE)
    assert codes(result.cluster) == ["operator-upgrade"]


@pytest.mark.parametrize(
    ("old_driver", "new_driver", "outcome"),
    [("25.5.0", "26.0.rc1", "before"), ("25.3.rc1", "26.0.rc1", "after"), ("25.3.rc1", "26.1.1", "refused")],
)
def test_mindcluster_changes_in_an_order_that_the_matrix_allows(old_driver, new_driver, outcome):
    path = "/srv/Ascend-helm-deploy-tool_26.1.0_linux.zip"
    releases = {
        name: HelmRelease(name, "default", "deployed", "26.0.0", {}, True)
        for name in ("mindcluster", "mindcluster-crds")
    }
    variables = {
        "npu_operator_delivery": "mindcluster",
        "npu_mindcluster_package": path,
        "npu_mindcluster_sha256": "a" * 64,
        "npu_releases": [
            {
                "chip": "910b",
                "arch": "aarch64",
                "version": "26.1.1",
                "url": "https://example.com/a.zip",
                "sha256": "b" * 64,
            }
        ],
    }
    seen = host("a", working(old_driver), npu_driver_version=new_driver, npu_accept_irreversible=True, **variables)
    result = plan([seen], cluster(node("a"), releases=releases), UPGRADE)
    assert {
        "before": "charts" in [step.name for step in result.cluster.during(Phase.BEFORE_NODES)],
        "after": "charts" in [step.name for step in result.cluster.during(Phase.AFTER_NODES)],
        "refused": codes(result.cluster) == ["upgrade-order"],
    } == {name: name == outcome for name in ("before", "after", "refused")}


def test_one_hosts_odd_driver_version_does_not_stop_mindclusters_upgrade():
    releases = {"mindcluster": HelmRelease("mindcluster", "default", "deployed", "26.0.0", {}, True)}
    hosts = [host("a", working(), **MINDCLUSTER), host("b", working(), **MINDCLUSTER)]
    hosts[1] = replace(hosts[1], driver=replace(hosts[1].driver, running="odd"))
    result = plan(hosts, cluster(node("a"), node("b"), releases=releases), UPGRADE)
    assert "charts" in result.cluster.arguments()
