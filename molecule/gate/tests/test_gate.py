from datetime import datetime

import pytest

from tests import evidence

RBAC = ("olm", "monitoring")
ASKED = {"npu_driver_owner": "operator", "npu_volcano_enabled": True, "npu_clusterd_enabled": True}
NAMES = ("a910", "a910-2", "duo")


def test_a_skipped_node_gives_the_driver_to_the_host_or_blocks_the_run(lab, play):
    lab.kubectl("label", "node", "worker-a910-2", "npuops.provision/skip=true")
    with evidence.nothing_changes(lab):
        assert play("site.yml", "--check").summary["driver_owner"] == "host"
        assert "worker-a910-2" in play("site.yml", ok=False, **ASKED).problem("operator-over-driver")
    lab.kubectl("label", "node", "worker-a910-2", "npuops.provision/skip-")


@pytest.fixture(scope="module")
def failed_canary(lab, play):
    evidence.deploy(lab, "web", evidence.pod_spec(lab.node("a910-2")))
    lab.node("a910").set_faults(dkms_fails=["25.5.0"])
    play.host_vars = {"a910": {"npu_install_timeout": 25}}
    result = play("site.yml", ok=False, **ASKED)
    play.host_vars = {}
    # The repair by hand. The failed build has left a tree over which the installer would fail again.
    lab.node("a910").set_faults()
    lab.node("a910").sh("rm -rf /var/lib/dkms/davinci_ascend")
    return result


def test_the_canary_holds_although_the_vendor_has_labelled_every_node(lab, failed_canary):
    waiting = lab.node("a910-2")
    assert "openfuyao.com/npu.present" in evidence.kube_node(lab, waiting)["metadata"]["labels"]
    assert failed_canary.statuses[waiting.name] == "pending"
    assert evidence.taints(lab, waiting) == ["npuops.provision/gate"]
    assert not waiting.calls("driver")
    assert not waiting.calls("ascend-runtime-containerd")


def test_the_failed_driver_pod_does_not_hold_up_another_chip(failed_canary):
    assert (failed_canary.statuses["a910"], failed_canary.statuses["duo"]) == ("failed", "ready")


def test_volcano_is_the_platforms_plugin_and_comes_before_clusterd(lab, failed_canary):
    assert ["install-plugin", "volcano"] in [call["args"] for call in lab.cluster_calls()]
    assert lab.get("npuclusterpolicy", "cluster")["spec"]["clusterd"]["managed"]


def test_a_rerun_drains_each_node_before_its_driver(lab, play, failed_canary):
    assert set(play("site.yml", **ASKED).statuses.values()) == {"ready", "no card"}
    eviction = next(entry for entry in evidence.writes(lab) if entry["name"].startswith("web-"))
    assert datetime.fromisoformat(eviction["time"]).timestamp() < lab.node("a910-2").calls("driver")[0]["time"]
    assert [evidence.taints(lab, lab.node(name)) for name in NAMES] == [[], [], []]


def test_the_operator_does_not_install_again_on_a_node_that_is_uninstalled(lab, play):
    lab.kubectl("delete", "deployment", "web")
    play("uninstall.yml", npu_uninstall_confirm=True, npu_max_unavailable=3, **ASKED)
    assert not any(lab.node(name).testinfra().file("/usr/local/Ascend/driver").exists for name in NAMES)
    assert [evidence.taints(lab, lab.node(name)) for name in NAMES] == [[], [], []]
    (kept,) = lab.get("moduleinfoes")["items"]
    assert kept["metadata"]["labels"]["cpaas.io/module-name"] == "volcano"
