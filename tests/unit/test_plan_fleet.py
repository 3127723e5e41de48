from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plugins.plugin_utils.config.run import Goal
from plugins.plugin_utils.core.errors import Failure
from plugins.plugin_utils.host.observation import Unobserved
from plugins.plugin_utils.kube.feature_rule import nodes_named, with_nodes
from plugins.plugin_utils.kube.records import device_label
from plugins.plugin_utils.planner import identity
from plugins.plugin_utils.steps.labelling import LabelOtherNodes
from plugins.plugin_utils.vendors.ascend import labels
from plugins.plugin_utils.vendors.ascend.choices import Choices
from tests.unit.ascend_cluster_builders import installed, policy
from tests.unit.builders import (
    TOOLS,
    cluster,
    codes,
    host,
    node,
    plan,
    steps,
    working,
)


def test_a_new_node_with_its_own_driver_is_kept_from_a_running_operator():
    result = plan([host("a"), host("b", working())], installed(node("a"), node("b")))
    assert codes(result.nodes["b"]) == ["foreign-driver"]
    assert "operator_driver" in result.nodes["a"].arguments()


def test_an_existing_policys_version_is_never_changed():
    result = plan([host("a", npu_driver_version="25.5.0")], installed(node("a"), policy=policy(version="25.3.rc1")))
    assert result.nodes["a"].version == "25.3.rc1"
    assert "form" not in steps(result.cluster)
    assert "upgrade.yml would move it to 25.5.0" in result.nodes["a"].notes[0]


def test_hosts_without_a_card_have_no_say_in_the_clusters_settings():
    assert not plan([host("c", cards=0, npu_operator_delivery="helm"), host("a")]).cluster.problems
    result = plan([host("a"), host("b", npu_noded_enabled=True)])
    assert "npu_noded_enabled" in result.cluster.problems[0].found


def test_nodes_outside_the_inventory_are_labelled_unless_the_run_is_partial():
    state = cluster(node("a"), node("x"))
    assert plan([host("a")], state).cluster.find(LabelOtherNodes).by_node == {
        "node-master": labels.MASTER,
        "node-x": labels.WORKER,
    }
    assert list(plan([host("a")], state, replace(TOOLS, partial=True)).cluster.find(LabelOtherNodes).by_node) == [
        "node-master"
    ]


def test_an_operators_labels_are_left_to_it():
    assert not {"accelerator", "accelerator-type", "host-arch"} & set(plan([host("a", cards=8)]).nodes["a"].labels)


def test_somebody_elses_label_stays_unless_overridden():
    state = cluster(node("a", labels={"accelerator-type": "card"}))
    variables = {"cards": 8, "npu_operator_delivery": "mindcluster"}
    kept = plan([host("a", **variables)], state).nodes["a"]
    assert "accelerator-type" not in kept.labels
    assert any("though we would set module-910b-8" in note for note in kept.notes)
    forced = plan([host("a", **variables, npu_node_labels={"accelerator-type": "half"})], state).nodes["a"]
    assert forced.labels["accelerator-type"] == "half"


def test_the_rule_grows_and_forgets_nobody():
    a2, duo = ({"class": "1200", "vendor": "19e5", "device": device} for device in ("d802", "d500"))
    rule = with_nodes(with_nodes({}, "ascend", {"a": [a2], "d": [duo]}), "ascend", {"b": [a2]})
    assert rule == with_nodes(with_nodes({}, "ascend", {"d": [duo]}), "ascend", {"b": [a2], "a": [a2]})
    assert nodes_named(rule) == {device_label(a2): {"a", "b"}, device_label(duo): {"d"}}


@pytest.mark.parametrize(
    ("changes", "file"),
    [
        (working(unfinished={"version": "25.5.0"}), "install.json"),
        (working(history={"previous": {"version": "25.2.0"}}), "driver.json"),
        (working() | {"owned": {"engine": {"backup": ""}}}, "owned.json"),
    ],
)
def test_a_damaged_file_on_a_host_is_named_and_blocks_that_host_alone(changes, file):
    with pytest.raises(Failure) as failure:
        host("a", changes)
    (problem,) = failure.value.problems
    assert f"/var/lib/npuops/{file} is damaged" in problem.found
    result = plan([host("b")], cluster(node("a"), node("b")), unobserved=[Unobserved("a", problem)])
    assert (codes(result.nodes["a"]), codes(result.cluster)) == (["damaged-record"], [])
    assert "driver" in result.nodes["b"].arguments()


@pytest.mark.parametrize("record", ["maintenance", "proof", "labels", "origin"])
@pytest.mark.parametrize("text", ["{", "[]", "{}", '{"format": 2}'])
def test_a_damaged_annotation_blocks_that_host_alone(record, text):
    damaged = node("a", annotations={f"npuops.provision/{record}": text})
    result = plan([host("a", working()), host("b")], cluster(damaged, node("b")))
    assert (codes(result.nodes["a"]), codes(result.cluster)) == (["damaged-record"], [])
    assert f"npuops.provision/{record} of Node node-a" in result.nodes["a"].problems[0].found
    assert "driver" in result.nodes["b"].arguments()


@pytest.mark.parametrize("goal", [Goal.PROVISION, Goal.UPGRADE])
def test_an_odd_driver_version_blocks_that_host_alone(goal):
    hosts = [host("a", working(), {"driver": {"version": "my build"}}), host("b")]
    result = plan(hosts, run=replace(TOOLS, goal=goal))
    assert (codes(result.nodes["a"]), codes(result.cluster)) == (["unreadable"], [])
    assert "driver" in result.nodes["b"].arguments()


def match(hosts, *nodes):
    return identity.match(hosts, {item.name: item for item in nodes})


def test_a_node_is_matched_by_identity_even_just_after_a_reboot():
    assert match([host("a")], node("b"), node("a", boot_id="earlier"))["a"].name == "node-a"


def test_a_clone_in_another_cluster_is_no_match():
    assert match([host("a")], node("x", machine_id="machine-a"))["a"].code == "no-node"


def test_twins_are_ambiguous_until_one_is_named():
    twins = [node(name, machine_id="machine-a", system_uuid="UUID-A") for name in "xy"]
    assert match([host("a")], *twins)["a"].code == "ambiguous-node"
    assert match([host("a", npu_node_name="node-y")], *twins)["a"].name == "node-y"
    assert match([host("a", npu_node_name="node-b")], node("a"), node("b"))["a"].code == "wrong-node"


def test_one_machine_listed_twice_is_ambiguous():
    assert {item.code for item in match([host("a"), replace(host("a"), host="alias")], node("a")).values()} == {
        "ambiguous-node"
    }


STATES = {
    "bare": {},
    "working": working("25.2.0"),
    "blocked": {"secure_boot": True},
    "alarm": working(health=("OK", "Alarm")),
    "pending": working(reboot_requested=True),
}


@given(
    states=st.lists(st.sampled_from([*STATES, "no card"]), min_size=1, max_size=4),
    delivery=st.sampled_from(["olm", "helm", "none"]),
    owner=st.sampled_from(["", "host", "operator"]),
    version=st.sampled_from(["", "25.5.0", "25.3.RC1"]),
)
def test_the_promises_hold_for_any_fleet(states, delivery, owner, version):
    variables = {"npu_operator_delivery": delivery, "npu_driver_owner": owner, "npu_driver_version": version}
    hosts = [
        host(f"h{index}", STATES.get(state, {}), cards=2 if state in STATES else 0, **variables)
        for index, state in enumerate(states)
    ]
    result = plan(hosts)
    for seen, state in zip(hosts, states, strict=True):
        planned = result.nodes[seen.host].arguments()
        if state in ("no card", "blocked", "alarm"):
            assert planned == {}
        if state != "bare":
            assert not planned.keys() & {"driver", "operator_driver"}
        if planned.keys() & {"driver", "operator_driver", "runtime", "reboot"}:
            assert list(planned).index("maintenance") < list(planned).index("verify")
    if result.choices[Choices].driver_owner == "operator" and result.cluster.arguments():
        assert not {"working", "alarm", "pending"} & set(states)
    assert plan(hosts[::-1]).nodes.keys() == result.nodes.keys()
    assert plan(hosts[::-1]).choices == result.choices
