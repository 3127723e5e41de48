import pytest

from tests import evidence
from tests.lab.standins.mlu import packages

MIM = {"npu_mlu_mode": "mim", "npu_mlu_mim_instances": [{"profile": 19, "name": "2m.16gb", "count": 2}]}
SHARE = {"npu_mlu_mode": "env-share", "npu_mlu_virtualization_num": "4"}
SMLU = {"npu_mlu_mode": "dynamic-smlu"}


@pytest.fixture(scope="module")
def common(lab):
    return {
        "npu_mlu_packages": packages.build(lab.packages_dir),
        "npu_mlu_driver_version": "5.10.29",
        "npu_mlu_plugin_image": packages.PLUGIN_IMAGE,
        "npu_max_unavailable": 2,
    }


def offered(lab, name):
    allocatable = evidence.kube_node(lab, lab.node(name))["status"]["allocatable"]
    return {
        key.partition("/")[2]: int(amount)
        for key, amount in allocatable.items()
        if "cambricon" in key and amount != "0"
    }


def daemon_sets(lab):
    names = (item["metadata"]["name"] for item in lab.get("daemonsets", "-n", "kube-system")["items"])
    return {name.partition("cambricon-device-plugin-")[2] for name in names if "cambricon" in name}


def test_a_mode_that_cannot_work_is_refused_in_preflight(lab, play, common):
    play.host_vars = {"mlu370": MIM, "mlu590": SMLU}
    with evidence.nothing_changes(lab):
        result = play("site.yml", "--check", ok=False, **common)
    assert "an MLU370 cannot do mim" in result.problem("mlu-mode", "mlu370")
    assert "no HAMi scheduler runs" in result.problem("mlu-scheduler")


def test_a_fleet_of_only_mlus_converges_in_two_modes_with_no_ascend_operator(lab, play, common):
    play.host_vars = {"mlu370": SHARE, "mlu590": MIM}
    assert play("site.yml", **common).statuses == {"cpu": "no card", "mlu370": "ready", "mlu590": "ready"}
    assert offered(lab, "mlu370") == {"mlu.share": 8, "real-mlu-counts": 2}
    assert offered(lab, "mlu590") == {"mlu.mim-2m.16gb": 2, "real-mlu-counts": 1}
    assert daemon_sets(lab) == {"env-share-4", "mim"}
    assert "--enable-device-type" not in lab.kubectl("get", "daemonsets", "-A", "--output=json")
    with evidence.nothing_changes(lab):
        assert play("site.yml", **common).changed == 0


@pytest.mark.parametrize("name", ["mlu370", "mlu590"])
def test_what_the_packages_scripts_loosened_is_undone(lab, name):
    node = lab.node(name)
    assert node.sh("find /usr/bin/cnmon /usr/src -type f -perm /022") == ""
    assert not node.testinfra().file("/etc/apt/apt.conf.d/99update-notifier").exists
    assert not node.testinfra().user("HwHiAiUser").exists
    assert evidence.reboots(node) == 1


def test_instances_are_back_after_a_reboot_before_the_kubelet_starts(lab):
    node = lab.node("mlu590")
    node.reboot()
    assert len(node.testinfra().file("/dev/cambricon-caps").listdir()) == 2
    done = node.sh("systemctl show npuops-mlu-modes --value --property=ExecMainExitTimestampMonotonic")
    assert 0 < int(done) < int(node.sh("systemctl show kubelet --value --property=InactiveExitTimestampMonotonic"))
    evidence.eventually(lambda: offered(lab, "mlu590").get("mlu.mim-2m.16gb") == 2)


def test_a_mode_change_drains_first(lab, play, common):
    hami = evidence.pod_spec(lab.node("cpu"))
    hami["containers"][0]["image"] = packages.HAMI_IMAGES["2.7.0"]
    evidence.deploy(lab, "hami-scheduler", hami)
    job = evidence.pod_spec(lab.node("mlu370"))
    job["containers"][0]["resources"]["limits"] = {"cambricon.com/mlu.share": 1}
    evidence.start_pod(lab, "inference", job)
    play.host_vars = {"mlu370": SMLU, "mlu590": {"npu_mlu_mode": "default", "npu_mlu_device_type": True}}
    result = play("site.yml", "--limit", "mlu370", ok=False, npu_drain_timeout=2, **common)
    assert "default/inference holds a card" in result.problem("pods-in-the-way", "mlu370")
    assert not lab.node("mlu370").calls("cnmon")

    play("site.yml", npu_evict_selector="app=inference", **common)
    assert offered(lab, "mlu370") == {"mlu.smlu.vcore": 200, "mlu.smlu.vmemory": 160, "real-mlu-counts": 2}
    assert offered(lab, "mlu590") == {"mlu590": 1, "real-mlu-counts": 1}
    assert daemon_sets(lab) == {"dynamic-smlu", "default-typed"}
    assert not lab.node("mlu590").testinfra().file("/etc/systemd/system/npuops-mlu-modes.service").exists


def test_a_slice_can_be_a_flavor(lab, play, common):
    flavor = {
        "name": "tenth",
        "resource": "cambricon.com/mlu.smlu.vcore",
        "cards": 10,
        "also": {"cambricon.com/mlu.smlu.vmemory": 4},
    }
    assert all(play("flavors.yml", npu_flavors=[flavor]).stats["npuops_flavors"]["checklist"].values())
    assert lab.get("podtemplate", "tenth")["template"]["spec"]["schedulerName"] == "hami-scheduler"


def test_an_upgrade_keeps_the_mode_and_a_bad_driver_is_rolled_back(lab, play, common):
    lab.node("mlu590").set_faults(dkms_fails=["5.10.30"])
    result = play("upgrade.yml", ok=False, npu_max_failures=2, **common | {"npu_mlu_driver_version": "5.10.30"})
    assert result.statuses == {"cpu": "no card", "mlu370": "ready", "mlu590": "rolled back"}
    assert "Driver v5.10.30" in lab.node("mlu370").sh("cnmon")
    assert "Driver v5.10.29" in lab.node("mlu590").sh("cnmon")
    assert offered(lab, "mlu370")["mlu.smlu.vcore"] == 200


def test_a_fleet_may_mix_vendors(lab, play, common):
    duo = lab.add_node("duo")
    mixed = {"npu_operator_delivery": "mindcluster", "npu_accept_eula": True, **common}
    with evidence.nothing_changes(lab, [lab.node("mlu370"), lab.node("mlu590")], cluster=False):
        result = play("site.yml", **mixed)
        assert play.role("mlu_driver", **mixed).changed == 0
    assert {
        row["product"]: row["status"] for row in result.summary["nodes"].values() if row["product"]
    } == dict.fromkeys(("MLU370", "MLU590", "Atlas 300I Duo"), "ready")
    assert evidence.allocatable(lab, duo) == 2

    play("uninstall.yml", npu_uninstall_confirm=True, **mixed | {"npu_max_unavailable": 3})
    assert daemon_sets(lab) == set()
    for name in ("mlu370", "mlu590"):
        assert (
            lab.node(name).sh(
                "ls /usr/bin/cnmon /dev/cambricon* /etc/systemd/system/npuops* /var/lib/npuops", check=False
            )
            == ""
        )
