from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plugins.plugin_utils.cluster import identity
from plugins.plugin_utils.model import Problem
from plugins.plugin_utils.observation import Unobserved
from plugins.plugin_utils.plan import labels
from plugins.plugin_utils.plan.context import Run
from tests.unit.builders import DEVICE_LABEL, TOOLS, cluster, codes, host, installed, node, plan, policy, working

DEAD = Unobserved("z", Problem("unreachable", "no answer", "one", "start it"))
GENERIC_LABEL = "feature.node.kubernetes.io/pci-1200_19e5.present"


def test_a_new_bare_fleet_leaves_the_driver_to_the_operator():
    result = plan([host("a"), host("b"), host("c", cards=0)])
    assert (result.choices.driver_owner, result.choices.driver_version) == ("operator", "25.5.0")
    assert "every Node with a card is bare and passed preflight" in result.cluster.notes[0]
    assert result.nodes["a"].arguments()["packages"]["packages"][0]["stage_dir"] == "/tmp/driver_pkg"
    assert result.nodes["c"].steps == {}


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"hosts": [host("a"), host("b", working())]}, "already a driver on b"),
        ({"hosts": [host("a"), host("b", {"secure_boot": True})]}, "b (secure-boot) did not pass preflight"),
        ({"hosts": [host("a")], "unobserved": [DEAD]}, "z could not be checked"),
        (
            {"hosts": [host("a")], "state": cluster(node("a"), node("x", labels={GENERIC_LABEL: "true"}))},
            "node-x could not",
        ),
        ({"hosts": [host("a")], "state": cluster(node("a"), node("x")), "run": Run(limited=True)}, "node-x could not"),
        ({"hosts": [host("a"), host("b", npu_driver_version="25.2.0")]}, "different driver versions"),
    ],
)
def test_any_doubt_gives_the_driver_to_the_host(arguments, reason):
    result = plan(**arguments)
    assert result.choices.driver_owner == "host"
    assert not result.choices.switches["driver"]
    assert reason in result.cluster.notes[0]
    assert "driver" in result.nodes["a"].arguments()


def test_the_operator_is_never_turned_on_over_a_driver():
    result = plan([host("a", npu_driver_owner="operator"), host("b", working(), npu_driver_owner="operator")])
    assert "operator-over-driver" in codes(result.cluster)
    assert result.nodes["a"].arguments() == {}


def test_nor_where_another_rule_would_start_its_pod_on_an_unchecked_node():
    state = cluster(node("a"), node("x", labels={DEVICE_LABEL: "true"}))
    assert codes(plan([host("a", npu_driver_owner="operator")], state).cluster) == ["operator-over-driver"]


def test_a_new_node_with_its_own_driver_is_kept_from_a_running_operator():
    result = plan([host("a"), host("b", working())], installed(node("a"), node("b")))
    assert codes(result.nodes["b"]) == ["foreign-driver"]
    assert "operator_driver" in result.nodes["a"].arguments()


def test_an_existing_policys_version_is_never_changed():
    result = plan([host("a", npu_driver_version="25.5.0")], installed(node("a"), policy=policy(version="25.3.rc1")))
    assert result.nodes["a"].version == "25.3.rc1"
    assert "form" not in result.cluster.steps
    assert "upgrade.yml would move it to 25.5.0" in result.nodes["a"].notes[0]


def test_taking_the_driver_over_switches_the_operators_off_first():
    result = plan([host("a", working(), npu_driver_owner="host")], installed(node("a")))
    spec = result.cluster.arguments()["form"]["definitions"][0]["spec"]
    assert (spec["driver"]["managed"], spec["ociRuntime"]["managed"]) == (False, True)
    assert "confirm" in result.cluster.steps


def test_the_driver_role_alone_waits_for_that():
    result = plan([host("a", npu_driver_owner="host")], installed(node("a")), Run("npu_driver"))
    assert codes(result.cluster) == ["operator-first"]


def test_hosts_without_a_card_have_no_say_in_the_clusters_settings():
    assert not plan([host("c", cards=0, npu_operator_delivery="helm"), host("a")]).cluster.problems
    result = plan([host("a"), host("b", npu_noded_enabled=True)])
    assert "npu_noded_enabled" in result.cluster.problems[0].found


def test_nodes_outside_the_inventory_are_labelled_unless_the_run_is_partial():
    state = cluster(node("a"), node("x"))
    assert {name: marks.labels for name, marks in plan([host("a")], state).other_marks.items()} == {
        "node-master": labels.MASTER,
        "node-x": labels.WORKER,
    }
    assert list(plan([host("a")], state, replace(TOOLS, partial=True)).other_marks) == ["node-master"]


def test_an_operators_labels_are_left_to_it():
    assert not {"accelerator", "accelerator-type", "host-arch"} & set(
        plan([host("a", cards=8)]).nodes["a"].marks.labels
    )


def test_somebody_elses_label_stays_unless_overridden():
    state = cluster(node("a", labels={"accelerator-type": "card"}))
    variables = {"cards": 8, "npu_operator_delivery": "mindcluster"}
    kept = plan([host("a", **variables)], state).nodes["a"]
    assert "accelerator-type" not in kept.marks.labels
    assert any("though we would set module-910b-8" in note for note in kept.notes)
    forced = plan([host("a", **variables, npu_node_labels={"accelerator-type": "half"})], state).nodes["a"]
    assert forced.marks.labels["accelerator-type"] == "half"


def test_the_rule_grows_and_forgets_nobody():
    a2, duo = ({"class": "1200", "vendor": "19e5", "device": device} for device in ("d802", "d500"))
    rule = labels.feature_rule(labels.feature_rule({}, {"a": [a2], "d": [duo]}), {"b": [a2]})
    assert rule == labels.feature_rule(labels.feature_rule({}, {"d": [duo]}), {"b": [a2], "a": [a2]})
    assert (labels.named_in_rule(rule, a2), labels.named_in_rule(rule, duo)) == (["a", "b"], ["d"])


def match(hosts, *nodes):
    return identity.match(hosts, {item.name: item for item in nodes})


def test_a_node_is_matched_by_identity_even_just_after_a_reboot():
    assert match([host("a")], node("b"), node("a", info={"bootID": "earlier"}))["a"].name == "node-a"


def test_a_clone_in_another_cluster_is_no_match():
    assert match([host("a")], node("x", info={"machineID": "machine-a"}))["a"].code == "no-node"


def test_twins_are_ambiguous_until_one_is_named():
    twins = [node(name, info={"machineID": "machine-a", "systemUUID": "UUID-A"}) for name in "xy"]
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
        host(f"h{index}", STATES.get(state, {}), cards=2 * (state in STATES), **variables)
        for index, state in enumerate(states)
    ]
    result = plan(hosts)
    for seen, state in zip(hosts, states, strict=True):
        steps = result.nodes[seen.host].arguments()
        if state in ("no card", "blocked", "alarm"):
            assert steps == {}
        if state != "bare":
            assert not steps.keys() & {"driver", "operator_driver"}
        if steps.keys() & {"driver", "operator_driver", "runtime", "reboot"}:
            assert list(steps).index("maintenance") < list(steps).index("verify")
    if result.choices.driver_owner == "operator" and result.cluster.arguments():
        assert not {"working", "alarm", "pending"} & set(states)
    assert plan(hosts[::-1]).nodes.keys() == result.nodes.keys()
    assert plan(hosts[::-1]).choices == result.choices
