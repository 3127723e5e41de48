from dataclasses import replace

import pytest

from plugins.plugin_utils.kube import feature_rule
from plugins.plugin_utils.kube.cluster import Api, Namespace, Reference
from plugins.plugin_utils.kube.workloads import Workload
from plugins.plugin_utils.vendors.ascend.choices import Choices
from plugins.plugin_utils.vendors.ascend.cluster import driver_image, form, health, reading
from plugins.plugin_utils.vendors.ascend.cluster.components import COMPONENTS
from plugins.plugin_utils.vendors.ascend.cluster.helm_releases import HelmRelease
from plugins.plugin_utils.vendors.ascend.cluster.olm_objects import GROUP_API, Olm
from plugins.plugin_utils.vendors.ascend.cluster.platform import Platform
from tests.unit.ascend_cluster_builders import (
    CONTROL,
    HELM,
    MINDCLUSTER,
    WITH_FILES,
    awaiting,
    installed,
    manifest,
    policy,
)
from tests.unit.builders import TOOLS, cluster, codes, host, node, plan, steps, working, workload
from tests.unit.schemas import validate

GROUP = Reference(GROUP_API, "OperatorGroup", "theirs", "npu-operator")
VOLCANO = workload("volcano-scheduler", "volcano-system", "Deployment")


def side(state=None, run=WITH_FILES, **variables):
    return plan([host("a", **variables)], state or cluster(node("a")), run).cluster


def offering(*versions, **fields):
    return cluster(node("a"), olm=Olm(manifest=manifest(*versions), **fields))


def test_the_subscription_is_manual_and_for_the_wanted_version():
    state = offering("1.1.9", "1.2.0")
    objects = side(state, npu_operator_version="v1.1.9", npu_operator_namespace="ascend").arguments()["subscribe"][
        "definitions"
    ]
    assert [item["kind"] for item in objects] == ["Namespace", "OperatorGroup", "Subscription"]
    assert objects[2]["metadata"]["namespace"] == "ascend"
    assert objects[2]["spec"].items() >= {"installPlanApproval": "Manual", "startingCSV": "npu-operator.v1.1.9"}.items()


def test_an_existing_operator_group_is_used():
    objects = side(offering("1.2.0", operator_groups=[GROUP])).arguments()["subscribe"]["definitions"]
    assert "OperatorGroup" not in [item["kind"] for item in objects]


def test_only_the_plan_for_the_wanted_version_alone_is_approved():
    assert side(awaiting("npu-operator.v1.2.0")).arguments()["operator"]["to_approve"].endswith("/installplans/plan")
    assert side(awaiting("npu-operator.v1.2.4")).arguments()["operator"]["to_approve"] == ""
    assert codes(side(awaiting("npu-operator.v1.2.0", "etcd.v9"))) == ["shared-install-plan"]
    assert codes(side(awaiting("npu-operator.v1.2.0", ours=False))) == ["foreign-subscription"]


def test_the_steps_come_in_the_order_in_which_they_are_carried_out():
    state = replace(cluster(node("a"), olm=Olm()), workloads=[])
    variables = {"npu_operator_uploads": "/srv/npu-operator.v1.2.4.tgz", "npu_nfd_chart": "oci://example.com/nfd"}
    variables |= {"npu_nfd_chart_version": "0.17.4", "npu_nfd_chart_sha256": "a" * 64}
    assert list(side(state, npu_runtime_owner="host", **variables).arguments()) == [
        *("upload", "nfd_chart", "runtime_class", "subscribe", "operator", "taint", "form", "confirm", "labels")
    ]


def test_the_form_is_the_policy_with_the_guides_defaults():
    form = side(installed(node("a"), policy=None)).arguments()["form"]["definitions"][0]
    assert (form["kind"], form["metadata"]["name"], len(form["spec"])) == ("NPUClusterPolicy", "cluster", 14)
    assert {name for name, section in form["spec"].items() if section.get("managed")} == {
        "driver",
        "devicePlugin",
        "ociRuntime",
        "exporter",
    }
    assert {"name": "DRIVER_VERSION", "value": "25.5.0"} in form["spec"]["driver"]["env"]


def test_the_form_is_the_ctl_where_that_is_served_and_its_fields_can_be_renamed():
    state = installed(node("a"), policy=None, apis=CONTROL)
    form = side(state, npu_noded_enabled=True, npu_operator_form_fields="{noded: noded.on}").arguments()["form"][
        "definitions"
    ][0]
    assert (form["kind"], form["spec"]["noded"], form["spec"]["clusterd"]) == (
        "NPUOperatorCtl",
        {"on": True},
        {"enabled": False},
    )


@pytest.mark.parametrize(
    "driver", [{"version": "25.3.RC1"}, {"env": [{"name": "DRIVER_VERSION", "value": "25.3.RC1"}]}]
)
def test_a_policy_gives_its_version_in_either_place(driver):
    assert (
        plan([host("a")], installed(node("a"), policy=policy(spec={"driver": driver}))).nodes["a"].version == "25.3.rc1"
    )


def test_a_switch_without_effect_is_an_error():
    state = installed(node("a"))
    choices = plan([host("a", npu_noded_enabled=True)], state).choices[Choices]
    (problem,) = form.ineffective(choices, reading.of(state).policy)
    assert "NodeD is off" in problem.found
    assert "npu_operator_form_fields" in problem.fix


def test_somebody_elses_form_is_used_and_never_changed():
    state = installed(node("a"), policy=policy(ours=False, nodeD=True))
    assert steps(side(state)) == ["taint", "labels"]
    assert codes(side(state, npu_noded_enabled=False)) == ["foreign-form"]


@pytest.mark.parametrize(
    ("state", "variables", "code"),
    [
        (cluster(node("a"), platform=Platform(version="v3.18.2")), {}, "acp-version"),
        (cluster(node("a"), olm=Olm()), {}, "not-in-catalog"),
        (cluster(node("a")), {"npu_operator_version": "1.9.9"}, "not-in-catalog"),
        (replace(cluster(node("a")), apis={"NodeFeatureRule": Api("v", "rules")}), {}, "no-olm"),
        (cluster(node("a")), {"npu_clusterd_enabled": True}, "needs-volcano"),
        (cluster(node("a"), workloads=[workload("ascend-device-plugin-daemonset")]), {}, "already-installed"),
        (
            cluster(node("a"), workloads=[VOLCANO]),
            {**HELM, "npu_volcano_enabled": True},
            "already-installed",
        ),
        (cluster(node("a"), missing_pull_secrets=["pull"]), {}, "pull-secret"),
        (cluster(node("a")), {"npu_master_nodes": "nobody"}, "no-master"),
        (offering("1.2.0", operator_groups=[GROUP, GROUP]), {}, "operator-group"),
        (installed(node("a")), {"npu_operator_delivery": "helm"}, "delivery-changed"),
        (installed(node("a")), {"npu_operator_delivery": "managed"}, "delivery-changed"),
        (cluster(node("a")), {**MINDCLUSTER, "npu_resilience_controller_enabled": True}, "no-such-component"),
        (cluster(node("a")), {**MINDCLUSTER, "npu_volcano_enabled": True}, "needs-clusterd"),
        (cluster(node("a")), {**MINDCLUSTER, "npu_mindcluster_sha256": "b" * 64}, "package-corrupt"),
        (cluster(node("a"), namespaces={"mindx-dl": Namespace()}), MINDCLUSTER, "foreign-namespace"),
        (cluster(node("a")), {**MINDCLUSTER, "npu_driver_owner": "operator"}, "no-operator"),
        (cluster(node("a")), {"npu_operator_delivery": "managed"}, "not-installed"),
    ],
)
def test_cluster_blockers_stop_every_node(state, variables, code):
    result = plan([host("a", **variables)], state, WITH_FILES)
    assert codes(result.cluster) == [code]
    assert result.nodes["a"].arguments() == result.cluster.arguments() == {}


def test_an_upload_supplies_what_the_catalog_lacks_and_only_that():
    uploads = {"npu_operator_uploads": "/srv/npu-operator.v1.2.4.tgz"}
    assert side(cluster(node("a"), olm=Olm()), **uploads).arguments()["upload"]["commands"][0][:2] == [
        "violet",
        "push",
    ]
    assert "upload" not in steps(side(offering("1.2.4"), **uploads))
    assert "upload" in codes(side(cluster(node("a"), olm=Olm()), TOOLS, **uploads))


def test_the_image_based_driver_needs_no_zip_and_is_whitelisted():
    kernel = {"kernel": dict.fromkeys(("running", "next"), "6.6.0-145.0.4.135.oe2403sp3.aarch64")}
    apis = {"ImageWhiteList": Api("app.alauda.io/v1alpha1", "imagewhitelists")}
    state = cluster(node("a"), olm=Olm(manifest=manifest("1.2.4")), apis=apis, allowed_images=["theirs"])
    result = plan([host("a", kernel)], state)
    assert not set(steps(result.nodes["a"])) & {"packages", "os_packages", "accounts"}
    image = "registry.example.com/mlops/ascend-driver:25.5.0-910b-6.6.0-145.0.4.135-oe2403sp3"
    assert result.cluster.arguments()["whitelist"]["images"] == [image]
    assert driver_image.image_tag(host("a"), "25.5.0") == ""


def test_helm_sets_every_switch_and_leaves_nfd_and_volcano_alone():
    release = side(**HELM, npu_driver_owner="operator", npu_image_registry="r.example.com").arguments()["charts"][
        "releases"
    ][0]
    switches = {name: value["enabled"] for name, value in release["values"].items() if "enabled" in value}
    assert len(switches) == 14
    assert {name for name, on in switches.items() if on} == {
        "driver",
        "devicePlugin",
        "ociRuntime",
        "exporter",
        "npu-feature-discovery",
    }
    assert release["values"]["images"]["operator"]["repository"] == "r.example.com/openfuyao/npu-operator"


def test_a_changed_switch_keeps_the_charts_version_and_every_crd():
    releases = {
        "mindcluster": HelmRelease("mindcluster", "default", "deployed", "26.1.0", {}, True),
        "mindcluster-crds": HelmRelease(
            "mindcluster-crds", "default", "deployed", "26.1.0", {"ascend-operator-crds": {"enabled": True}}, True
        ),
    }
    crds, main = side(cluster(node("a"), releases=releases), **MINDCLUSTER).arguments()["charts"]["releases"]
    assert crds["values"]["ascend-operator-crds"]["enabled"]
    assert main["version"] == "26.1.0"


def test_mindcluster_refuses_a_driver_that_it_does_not_accept():
    result = plan([host("a", working("25.2.0"), **MINDCLUSTER)], run=WITH_FILES)
    assert codes(result.nodes["a"]) == ["driver-not-accepted"]


def console(plugin_pods):
    names = {
        "volcano-system": ["volcano-controllers", "volcano-scheduler", "volcano-node-controllers"],
        "mindx-dl": ["ascend-operator-manager"],
    }
    daemons = [
        workload(name, desired=plugin_pods, ready=plugin_pods)
        for name in ("ascend-device-plugin-daemonset", "npu-exporter")
    ]
    return [*daemons, *(workload(name, namespace, "Deployment") for namespace in names for name in names[namespace])]


def test_zero_daemonset_pods_is_right_only_without_ascend_nodes():
    state = cluster(node("a"), workloads=console(0))
    choices = plan([host("a", npu_operator_delivery="managed")], state).choices[Choices]
    assert health.problems(None, choices, state, has_cards=False) == []
    assert [problem.code for problem in health.problems(None, choices, state, has_cards=True)] == ["not-running"] * 2


def test_a_second_scheduler_is_reported():
    state = cluster(node("a"), workloads=[*console(1), workload("volcano-scheduler", "kube-system", "Deployment")])
    assert codes(side(state, npu_operator_delivery="managed")) == ["conflicting-scheduler"]


def test_ready_without_npu_nodes_is_not_success():
    assert health.policy_trouble(policy()) is None
    assert health.policy_trouble(policy(reason="NoNPUNodes")).code == "no-npu-nodes"


def test_our_objects_are_valid_against_the_upstream_crds(shared):
    rule = feature_rule.with_nodes({}, "ascend", {"a": host("a").cards.pci_labels})
    for item in [rule, *side().arguments()["subscribe"]["definitions"][1:]]:
        validate(item, shared)


@pytest.mark.parametrize(
    ("name", "image", "installer", "component"),
    [
        ("train-nfd-model", "example.com/trainer:1", "", ""),
        ("ascend-device-plugin-tests", "example.com/tests:1", "their-release", ""),
        ("nfd-worker", "registry.k8s.io/nfd/node-feature-discovery:v0.17.4", "", "nfd"),
        ("npu-operator-node-feature-discovery-worker", "example.com/renamed:1", "npu-operator", "nfd"),
        ("npu-operator", "cr.openfuyao.cn/openfuyao/npu-operator:latest", "", "operator"),
        ("anything", "example.com:5000/ascendhub/ascend-k8sdeviceplugin:v7.3.0", "", "device_plugin"),
        ("npu-driver", "registry.example.com/mlops/ascend-driver:25.5.0", "", "driver"),
        ("mindio-acp", "cr.openfuyao.cn/openfuyao/npu-node-provision:latest", "", "mindio_acp"),
        ("noded", "example.com/renamed:1", "mindcluster", "noded"),
        ("volcano-controllers", "docker.io/volcanosh/vc-controller-manager:v1.12.4", "", "volcano"),
    ],
)
def test_a_workload_is_a_component_by_its_image_or_by_its_name_and_installer(name, image, installer, component):
    metadata = {"name": name, "namespace": "default", "annotations": {"meta.helm.sh/release-name": installer}}
    spec = {"selector": {}, "template": {"spec": {"containers": [{"image": image}]}}}
    assert Workload.of("DaemonSet", {"metadata": metadata, "spec": spec}, COMPONENTS).component == component
