"""We remove only the objects that we made, and that nobody else has edited or needs."""

from dataclasses import replace

import pytest

from plugins.plugin_utils.core.names import OURS
from plugins.plugin_utils.core.waiting import Waiter
from plugins.plugin_utils.features.flavors import objects as flavor_objects
from plugins.plugin_utils.features.flavors.read import read_site
from plugins.plugin_utils.kube import ownership, pull_secrets
from plugins.plugin_utils.kube.client import Kube
from plugins.plugin_utils.kube.cluster import Reference
from plugins.plugin_utils.vendors.ascend.cluster.components import NFD
from plugins.plugin_utils.vendors.ascend.cluster.helm_releases import HelmRelease
from plugins.plugin_utils.vendors.ascend.cluster.olm_objects import GROUP_API, OLM_API, read_olm
from plugins.plugin_utils.vendors.ascend.settings import AscendFleetSettings
from plugins.plugin_utils.vendors.cambricon import plugin
from tests.unit.ascend_cluster_builders import installed, policy
from tests.unit.builders import cluster, host, node, plan, settings_of, workload
from tests.unit.test_plan_upgrade import UNINSTALL, working

PATH = "/api/v1/namespaces/team/configmaps/a"
KINDS = {"/api/v1": {"resources": [{"kind": "ConfigMap", "name": "configmaps", "namespaced": True}]}}


def serving(answers):
    """A client that gets these answers, by path, and the writes that it sends."""
    writes = []

    def send(method, path, query, body):
        if method != "GET":
            writes.append((method, body))
            return 200, answers.pop(path) if method == "DELETE" else body
        return (200, answers[path]) if path in answers else (404, {})

    return Kube(send), writes


def item(name="a", namespace="team", made=None, labels=OURS, managers=(), **content):
    metadata = {"name": name, "namespace": namespace, "uid": "1", "labels": labels}
    metadata["annotations"] = {ownership.MADE: made} if made else {}
    metadata["managedFields"] = [{"manager": manager, "fieldsV1": {field: {}}} for manager, field in managers]
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, **content}


@pytest.mark.parametrize(
    ("live", "reason"),
    [
        (item(made="1", managers=[("OpenAPI-Generator", "f:data")]), ""),
        (item(), ""),
        (item(made="1", managers=[("kubectl-label", "f:metadata")]), ""),
        (item(made="1", managers=[("operator", "f:spec"), ("operator", "f:status")]), ""),
        (item(made="2"), "we did not make it"),
        (item(labels={}), "we did not make it"),
        (item(made="1", managers=[("kubectl-edit", "f:data")]), "kubectl-edit has written to it"),
        (item(managers=[("kubectl-create", "f:data")]), "kubectl-create has written to it"),
    ],
)
def test_an_object_is_judged_when_it_is_removed_and_goes_by_its_uid(live, reason):
    (kube, writes), said = serving(KINDS | {PATH: live}), []
    changed = ownership.Objects(kube, Waiter(said.append)).remove([item()], seconds=5)
    stays = (False, [], [f"ConfigMap/team/a stays, as {reason}"])
    assert (changed, writes, said) == (stays if reason else (True, [("DELETE", {"preconditions": {"uid": "1"}})], []))


@pytest.mark.parametrize(("made", "count"), [(None, 1), ("1", 0)])
def test_the_uid_is_recorded_once(made, count):
    kube, writes = serving(KINDS | {PATH: item(made=made)})
    ownership.Objects(kube, Waiter(print)).record([item()])
    assert [body["metadata"]["annotations"] for _, body in writes] == [{ownership.MADE: "1"}] * count


def test_a_renamed_copy_of_a_template_without_a_record_is_not_ours():
    template = {"metadata": {"labels": {"npuops.provision/flavor": "npu-1"}}}
    items = [item(name, template=template) for name in ("npu-1", "mine")]
    kube, _ = serving({flavor_objects.path_of("PodTemplate"): {"items": items}})
    assert list(read_site(kube).published) == [("PodTemplate", "team", "npu-1")]


def test_a_secrets_copy_stays_for_somebody_elses_pod():
    pod = item(labels={}, spec={"imagePullSecrets": [{"name": "used"}]})
    secrets = {"items": [item("used"), item("unused"), item("copy", made="2")]}
    kube, _ = serving({"/api/v1/secrets": secrets, "/api/v1/namespaces/team/pods": {"items": [pod]}})
    assert [secret.name for secret in pull_secrets.copies(kube, [])] == ["unused"]


def uninstalled(state):
    return plan([host("a", working(), npu_uninstall_confirm=True)], state, UNINSTALL).cluster


@pytest.mark.parametrize(("namespace", "stays"), [("npu-operator", True), ("other", False)])
def test_an_operator_group_stays_for_a_subscription_that_shares_it(namespace, stays):
    subscriptions = [
        item("npu-operator", "npu-operator", spec={"name": "npu-operator"}),
        item("theirs", namespace, labels={}, spec={"name": "theirs"}),
    ]
    group = item("npu-operator", "npu-operator")
    answers = {
        f"/apis/{OLM_API}/subscriptions": {"items": subscriptions},
        f"/apis/{GROUP_API}/namespaces/npu-operator/operatorgroups": {"items": [group]},
    }
    olm = read_olm(serving(answers)[0], cluster(), settings_of().of(AscendFleetSettings))
    result = uninstalled(installed(node("a"), olm=olm))
    kinds = {each["kind"] for each in result.arguments()["remove_objects"]["definitions"]}
    assert ("Subscription" in kinds, "OperatorGroup" not in kinds) == (True, stays)
    assert ("OperatorGroup npu-operator stays, as theirs needs it" in result.notes) == stays


def test_the_operator_stays_with_a_form_that_somebody_edited():
    form = policy()
    edited = replace(form, reference=replace(form.reference, editors=("kubectl-edit",)))
    result = uninstalled(installed(node("a"), policy=edited))
    assert result.steps == []
    assert "NPUClusterPolicy cluster stays, as kubectl-edit has written to it" in result.notes


def test_nfd_and_its_record_stay_for_another_programs_rule():
    name = "node-feature-discovery"
    state = installed(
        node("a"),
        releases={name: HelmRelease(name, "default", "deployed", "0.17.4", {}, True)},
        record=Reference("v1", "ConfigMap", "npuops-provision"),
        other_rules=["gpus"],
    )
    assert list(uninstalled(state).arguments()) == ["remove_objects"]


@pytest.mark.parametrize(("edited", "removed"), [("mindcluster", [NFD]), (NFD, ["mindcluster"]), ("npu-operator", [])])
def test_a_release_stays_if_somebody_has_changed_its_values(edited, removed):
    names = {"mindcluster", NFD, edited}
    releases = {name: HelmRelease(name, "default", "deployed", "1.0", {}, True, name == edited) for name in names}
    result = uninstalled(installed(node("a"), releases=releases))
    assert [item["name"] for item in result.arguments().get("remove_releases", {}).get("releases", [])] == removed
    assert f"the Helm release {edited} stays, as somebody has changed its values" in result.notes


def test_a_daemonset_that_is_not_ours_stays_and_keeps_its_account():
    name = "npuops-cambricon-device-plugin-default"
    found = [workload(name, revision="x"), workload(f"{name}-copy", revision="x", stays="we did not make it")]
    (step,) = plugin.plan_removal(cluster(workloads=found), kept={}).steps
    assert [each["metadata"]["name"] for each in step.definitions] == [name]
