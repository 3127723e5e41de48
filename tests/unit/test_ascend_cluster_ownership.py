import pytest

from plugins.plugin_utils.config.run import Run
from plugins.plugin_utils.core.findings import Problem
from plugins.plugin_utils.core.steps import Tag
from plugins.plugin_utils.host.observation import Unobserved
from plugins.plugin_utils.vendors.ascend.choices import Choices
from tests.unit.ascend_cluster_builders import installed
from tests.unit.builders import DEVICE_LABEL, cluster, codes, host, node, plan, steps, working

DEAD = Unobserved("z", Problem("unreachable", "no answer", "one", "start it"))
GENERIC_LABEL = "feature.node.kubernetes.io/pci-1200_19e5.present"


def test_a_new_bare_fleet_leaves_the_driver_to_the_operator():
    result = plan([host("a"), host("b"), host("c", cards=0)])
    assert (result.choices[Choices].driver_owner, result.choices[Choices].driver_version) == ("operator", "25.5.0")
    assert "every Node with a card is bare and passed preflight" in result.cluster.notes[0]
    assert result.nodes["a"].arguments()["operator_driver"]["package"]["stage_dir"] == "/tmp/driver_pkg"
    assert result.nodes["c"].steps == []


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
    assert result.choices[Choices].driver_owner == "host"
    assert not result.choices[Choices].switches["driver"]
    assert reason in result.cluster.notes[0]
    assert "driver" in result.nodes["a"].arguments()


def test_the_operator_is_never_turned_on_over_a_driver():
    result = plan([host("a", npu_driver_owner="operator"), host("b", working(), npu_driver_owner="operator")])
    assert "operator-over-driver" in codes(result.cluster)
    assert result.nodes["a"].arguments() == {}


def test_nor_where_another_rule_would_start_its_pod_on_an_unchecked_node():
    state = cluster(node("a"), node("x", labels={DEVICE_LABEL: "true"}))
    assert codes(plan([host("a", npu_driver_owner="operator")], state).cluster) == ["operator-over-driver"]


def test_taking_the_driver_over_switches_the_operators_off_first():
    result = plan([host("a", working(), npu_driver_owner="host")], installed(node("a")))
    spec = result.cluster.arguments()["form"]["definitions"][0]["spec"]
    assert (spec["driver"]["managed"], spec["ociRuntime"]["managed"]) == (False, True)
    assert "confirm" in steps(result.cluster)


def test_the_driver_role_alone_waits_for_that():
    result = plan(
        [host("a", npu_driver_owner="host")],
        installed(node("a")),
        Run(tags=frozenset({Tag.PREREQS, Tag.DRIVER, Tag.REBOOT})),
    )
    assert codes(result.cluster) == ["operator-first"]
