"""An operator reaches every card, unless a gate is proven."""

from dataclasses import replace

import pytest

from plugins.plugin_utils.config.run import Goal, Run
from plugins.plugin_utils.core.steps import Tag
from plugins.plugin_utils.kube import feature_rule
from plugins.plugin_utils.kube.nodes import GATE_TAINT, SKIP_LABEL
from plugins.plugin_utils.kube.pods import Owner, Pod
from plugins.plugin_utils.vendors.ascend.choices import Choices
from plugins.plugin_utils.vendors.ascend.cluster.olm_objects import Olm
from tests.unit.ascend_cluster_builders import HELM, installed, manifest, policy
from tests.unit.builders import DEVICE_LABEL, TOOLS, cluster, codes, host, node, plan, steps, working

OPERATOR = {"npu_driver_owner": "operator"}
LABELLED = {DEVICE_LABEL: "true"}
SEEN_BY_NFD = {"feature.node.kubernetes.io/system-os_release.ID": "ubuntu"}
WEB = Pod("shop", "web", owner=Owner("ReplicaSet", "web-1"))
EVERY_TAINT = {"daemonsets": {"tolerations": [{"operator": "Exists"}]}}


def pair(**variables):
    return [host("a", **variables), host("b", **variables)]


def owner(result):
    return result.choices[Choices].driver_owner


def bystander_cases(**variables):
    a, b = pair(**variables)
    return {
        "skipped": {"hosts": [a, b], "state": cluster(node("a"), node("b", labels={SKIP_LABEL: "true"}))},
        "blocked": {"hosts": [a, host("b", {"secure_boot": True}, **variables)]},
        "out of the limit": {"hosts": [a], "state": cluster(node("a"), node("b")), "run": replace(TOOLS, limited=True)},
        "in no inventory": {"hosts": [a], "state": cluster(node("a"), node("b"))},
    }


@pytest.mark.parametrize("case", bystander_cases())
def test_a_node_that_must_not_change_gives_the_driver_to_the_host_or_blocks(case):
    result = plan(**bystander_cases()[case])
    assert (owner(result), codes(result.cluster)) == ("host", [])
    assert "taint" not in steps(result.cluster)
    (problem,) = plan(**bystander_cases(**OPERATOR)[case]).cluster.problems
    assert (problem.code, "node-b" in problem.found) == ("operator-over-driver", True)


@pytest.mark.parametrize("case", bystander_cases())
def test_under_helm_our_rule_keeps_the_operator_off_such_a_node(case):
    result = plan(**bystander_cases(**OPERATOR, **HELM)[case])
    assert (owner(result), codes(result.cluster)) == ("operator", [])
    assert "taint" not in steps(result.cluster)


def test_a_machine_in_which_nfd_found_no_card_is_no_bystander():
    assert owner(plan([host("a")], cluster(node("a"), node("cpu", labels=SEEN_BY_NFD)))) == "operator"


def test_on_acp_every_node_is_tainted_just_before_the_form():
    result = plan(pair(), cluster(node("a", labels=LABELLED), node("b")))
    order = steps(result.cluster)
    assert order[order.index("operator") :][:3] == ["operator", "taint", "form"]
    assert result.cluster.arguments()["taint"] == {"nodes": ["node-a", "node-b"]}
    assert list(result.canaries.values()) == ["a"]


def test_the_operator_role_alone_taints_too():
    assert "taint" in steps(plan(pair(), run=replace(TOOLS, tags=frozenset({Tag.OPERATOR}))).cluster)


def test_nodes_that_run_pods_are_tainted_only_if_the_user_asks_for_the_operator():
    state = cluster(node("a"), node("b"), pods={"node-b": [WEB]})
    assert owner(plan(pair(), state)) == "host"
    assert "taint" in steps(plan(pair(**OPERATOR), state).cluster)


@pytest.mark.parametrize(
    ("variables", "labels"),
    [
        ({"npu_operator_form_extra": EVERY_TAINT}, {}),
        (HELM, LABELLED),
        (HELM | {"npu_helm_values": {"nfd": {"nodefeaturerules": True}}}, {}),
    ],
)
def test_with_no_gate_the_operator_gets_no_driver(variables, labels):
    state = cluster(node("a", labels=labels), node("b"))
    assert owner(plan(pair(**variables), state)) == "host"
    assert codes(plan(pair(**variables, **OPERATOR), state).cluster) == ["no-gate"]


def test_the_operators_runtime_is_gated_as_its_driver_is():
    hosts, olm = [host("a", working()), host("b", working())], Olm(manifest=manifest("1.2.4"))
    result = plan(hosts, cluster(node("a", labels=LABELLED), node("b"), olm=olm))
    assert result.cluster.arguments()["taint"] == {"nodes": ["node-a", "node-b"]}
    assert "operator_runtime" in steps(result.nodes["a"])
    (problem,) = plan(hosts[:1], cluster(node("a"), node("b", labels=LABELLED), olm=olm)).cluster.problems
    assert problem.fix.endswith("npu_runtime_owner=host")


def test_a_node_that_the_operator_has_reached_is_promised_no_canary_and_gets_its_zip_in_the_slot():
    result = plan([host("a")], installed(node("a", labels=LABELLED)))
    assert not result.canaries
    assert not any("order:" in note for note in result.cluster.notes)
    assert any("the operator decides when a gets its driver" in note for note in result.cluster.notes)
    planned = result.nodes["a"].arguments()
    assert planned["packages"]["packages"][0]["stage_dir"] == ""
    assert planned["operator_driver"]["package"]["stage_dir"] == "/tmp/driver_pkg"


def test_a_rerun_finds_the_taint_and_keeps_its_canary():
    result = plan([host("a")], installed(node("a", labels=LABELLED, taints=[GATE_TAINT])))
    assert (list(result.canaries.values()), "taint" in steps(result.cluster)) == (["a"], False)


def test_a_running_operator_that_has_not_found_a_card_proves_our_rule():
    assert "taint" not in steps(plan([host("a")], installed(node("a", labels=SEEN_BY_NFD))).cluster)
    assert "taint" in steps(plan([host("a")], installed(node("a"))).cluster)


def test_a_new_helm_cluster_has_the_host_as_owner_and_an_old_one_keeps_its_own():
    assert owner(plan(pair(**HELM))) == "host"
    assert owner(plan(pair(**HELM), cluster(node("a"), node("b"), policy=policy()))) == "operator"


@pytest.mark.parametrize("left_out", [[], ["b"]])
def test_an_uninstalled_node_keeps_the_operator_off_for_as_long_as_that_stays(left_out):
    origin = {"npuops.provision/origin": '{"format": 1, "driver": "operator"}'}
    state = installed(*(node(name, labels=LABELLED, annotations=origin) for name in ["a", *left_out]))
    result = plan(
        [host("a", working(), npu_uninstall_confirm=True)],
        state,
        Run(goal=Goal.UNINSTALL, tags=frozenset({Tag.REMOVAL})),
    )
    assert steps(result.nodes["a"])[:3] == ["maintenance", "taint", "remove_driver"]
    assert ("untaint" in steps(result.cluster)) is not bool(left_out)


def test_an_oems_card_gets_the_label_that_an_operator_knows():
    raw = {"address": "0000:c0:00.0", "vendor": "20c6", "device": "d802", "class": "120000", "driver": ""}
    seen = host("a", {"pci": [raw | {"subsystem_vendor": "19e5", "subsystem_device": "3000"}]})
    (entry,) = feature_rule.with_nodes({}, "ascend", {"node-a": seen.cards.pci_labels})["spec"]["rules"]
    assert DEVICE_LABEL in entry["labels"]
    assert entry["matchFeatures"][0]["matchExpressions"]["vendor"]["value"] == ["20c6"]
