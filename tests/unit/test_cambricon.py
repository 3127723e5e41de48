from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plugins.plugin_utils.config.run import Goal, Run
from plugins.plugin_utils.core.errors import Failure, InputError, ProvisionError
from plugins.plugin_utils.features.report import findings, formats
from plugins.plugin_utils.features.report.rows import ClusterRow, Report
from plugins.plugin_utils.host.node_plan import Progress
from plugins.plugin_utils.kube.workloads import REVISION, Workload
from plugins.plugin_utils.vendors.ascend.choices import Choices
from plugins.plugin_utils.vendors.cambricon import cnmon
from plugins.plugin_utils.vendors.cambricon.plugin import ApplyPlugin, RemovePlugin
from plugins.plugin_utils.vendors.cambricon.vendor import VENDOR
from plugins.plugin_utils.vendors.cambricon.workloads import CONFIG_LABEL
from tests.unit.builders import KERNEL, TOOLS, cluster, codes, host, node, plan, settings_of, steps, workload

SHA = "a" * 64
NAMES = ("cambricon-mlu-driver-ubuntu20.04-dkms_{}_arm64.deb", "cambricon-mlu-driver-centos7-{}-1.aarch64.rpm")
COMMON = {
    "npu_mlu_packages": [
        {"package": name.format(version), "sha256": SHA} for name in NAMES for version in ("5.10.22", "5.10.29")
    ],
    "npu_mlu_plugin_image": "plugin:1",
    "npu_packages_source": "node",
}
MIM = {"npu_mlu_mode": "mim", "npu_mlu_mim_instances": [{"profile": 3, "name": "2m+.16gb", "count": "2"}]}


def function(device, **more):
    ids = {"vendor": "cabc", "device": device, "subsystem_vendor": "cabc", "subsystem_device": "0000"}
    return {**ids, "address": "0000:01:00.0", "class": "120000", "driver": "", **more}


def table(*memories):
    return "".join(
        f"| {index}  /  MLU590-M9  v1.1.6 | x | y |\n| 0% 28C | 0 MiB/ {size} MiB | 0 MiB/1048576 MiB |\n"
        for index, size in enumerate(memories)
    )


def mlu(name="m", *changes, device="0590", **variables):
    facts = {
        "pci": [function(device)] * 2,
        "driver": {"root": "/usr/src", "cards": [], "cnmon": None, "loose_files": []},
        "disks": {"/usr/src": {"device": 1, "free_mb": 9000, "noexec": False, "untrusted": ""}},
    }
    return host(name, facts, *changes, **COMMON | variables)


def running(**card):
    cards = [
        {"index": str(index), "information": "Driver Version: v5.10.29\n", "smlu": False, "instances": [], **card}
        for index in range(2)
    ]
    return {
        "kernel": {"with_driver": [KERNEL]},
        "driver": {"version": "5.10.29", "loaded": True, "cards": cards, "cnmon": table(81920, 81920)},
    }


def test_every_sample_table_is_read(shared):
    for path in (shared / "samples/cnmon").glob("*.txt"):
        cards = cnmon.memory_by_card(path.read_text())
        assert list(cards) == list(range(len(cards)))
        assert set(cards.values()) <= {20638, 23308, 23374}
        assert len(cards) == path.read_text().count("MLU370-X")


@given(st.lists(st.integers(1, 2**20), min_size=1, max_size=16), st.sampled_from(["\n", "\r\n"]))
def test_a_table_gives_back_its_cards_and_a_cut_one_fails(memories, line_end):
    text = table(*memories).replace("\n", line_end)
    assert list(cnmon.memory_by_card(text).values()) == memories
    with pytest.raises(ProvisionError):
        cnmon.memory_by_card(text[: text.rindex("| 0% 28C")])


def test_detection_counts_neither_virtual_functions_of_a_host_nor_cards_passed_through():
    pci = [function("0370"), function("0371", physfn="yes"), function("0370", driver="vfio-pci")]
    assert (VENDOR.detect(pci, "").chip, VENDOR.detect(pci, "").chip_count) == ("mlu370", 1)
    assert (VENDOR.detect([function("0270")], ""), VENDOR.unsupported([function("0270")])) == (None, ["MLU270"])
    with pytest.raises(ProvisionError, match="two vendors"):
        mlu("m", {"pci": [function("0370"), function("d802", vendor="19e5")]})


@pytest.mark.parametrize(("manager", "suffix"), [("apt", "5.10.29_arm64.deb"), ("dnf", "5.10.29-1.aarch64.rpm")])
def test_a_bare_node_gets_the_newest_package_of_its_format_and_nothing_of_ascends(manager, suffix):
    result = plan(
        [mlu("m", {"package_manager": manager}, npu_driver_version="25.5.0")], replace(cluster(node("m")), apis={})
    )
    planned = result.nodes["m"].arguments()
    assert planned["driver"]["packages"][0]["package"].endswith(suffix)
    assert not planned.keys() & {"accounts", "runtime", "mlu_mode"}
    assert list(result.cluster.arguments()) == ["mlu_plugin"]


@pytest.mark.parametrize(
    ("variables", "resources"),
    [
        ({}, {"mlu": 2}),
        ({"npu_mlu_device_type": "yes"}, {"mlu590": 2}),
        ({"npu_mlu_mode": "env-share", "npu_mlu_virtualization_num": 3}, {"mlu.share": 6}),
        ({"npu_mlu_mode": "dynamic-smlu"}, {"mlu.smlu.vcore": 200, "mlu.smlu.vmemory": 640}),
        (MIM, {"mlu.mim-2m-.16gb": 4}),
    ],
)
def test_each_modes_resources(variables, resources):
    expected = {f"cambricon.com/{key}": amount for key, amount in (resources | {"real-mlu-counts": 2}).items()}
    assert mlu("m", running(), **variables).allocatable == expected


def test_an_amount_of_a_thousand_is_read_as_the_api_server_writes_it():
    assert node("m", allocatable={"key": "1k"}).count("key") == 1000


@pytest.mark.parametrize(
    ("seen", "code"),
    [
        (mlu(device="0370", **MIM), "mlu-mode"),
        (mlu(device="0591", npu_mlu_mode="dynamic-smlu"), "mlu-mode"),
        (mlu(npu_mlu_mode="mim"), "mlu-mode"),
        (mlu("m", running(instances=["1"])), "mlu-mode"),
        (mlu(npu_mlu_mode="dynamic-smlu", npu_mlu_driver_version="5.10.22"), "driver-range"),
        (mlu(npu_mlu_packages=[]), "unknown-version"),
        (mlu("m", running(), {"driver": {"cnmon": table(81920)}}), "chip-count"),
    ],
)
def test_blockers(seen, code):
    assert codes(plan([seen]).nodes["m"]) == [code]


@pytest.mark.parametrize(("tag", "blocked"), [("v2.7.0", False), ("v2.7.1", True)])
def test_only_a_hami_that_the_plugin_understands_serves_smlu(tag, blocked):
    hami = workload("hami-scheduler", kind="Deployment", images=["kube-scheduler:v1.34.0", f"projecthami/hami:{tag}"])
    result = plan([mlu(npu_mlu_mode="dynamic-smlu")], cluster(node("m"), workloads=[hami]))
    assert codes(result.cluster) == (["mlu-scheduler"] if blocked else [])


def test_a_mixed_fleet_has_both_sides_and_a_daemonset_for_each_configuration():
    result = plan([host("a", **COMMON), mlu("m", running()), mlu("n", **MIM), mlu("o", **MIM)], run=TOOLS)
    assert result.choices[Choices].driver_owner == "operator"
    assert {"mlu_plugin", "subscribe"} <= result.cluster.arguments().keys()
    assert [item["kind"] for item in result.cluster.arguments()["mlu_plugin"]["definitions"]].count("DaemonSet") == 2


def test_a_loose_cnmon_that_somebody_else_installed_is_tightened():
    loose = {"driver": {"cnmon": None, "loose_files": ["/usr/bin/cnmon"]}}
    assert plan([mlu("m", running(), loose)]).nodes["m"].arguments()["paths"]["paths"][0]["mode"] == "0755"


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("npu_mlu_mode", "share", "did you mean env-share?"),
        ("npu_mlu_packages", [{"package": "../driver.deb", "sha256": SHA}], "own name"),
        ("npu_mlu_packages", [{"package": NAMES[0].format("5.10.29")}], "sha256"),
        ("npu_mlu_mim_instances", [{"name": "2m.16gb", "profil": 3}], "Did you mean profile?"),
        ("npu_mlu_commands", {"smlu_on": "cnmon {crad}"}, "only placeholders are {card}"),
    ],
)
def test_wrong_inputs(name, value, message):
    with pytest.raises(InputError) as refusal:
        settings_of(**{name: value})
    assert message in str(refusal.value)


def test_the_mode_is_set_after_the_reboot_and_taken_back_before_the_driver_goes():
    assert steps(plan([mlu(**MIM)]).nodes["m"])[-5:] == ["driver", "reboot", "mlu_mode", "labels", "verify"]
    ours = {"owned": {"mlu_mode": {"smlu": True, "profiles": []}}, "driver": {"history": {"ours": True}}}
    seen = mlu("m", running(smlu=True), ours, npu_uninstall_confirm=True)
    removal = steps(plan([seen], run=Run(Goal.UNINSTALL)).nodes["m"])
    assert removal[:4] == ["maintenance", "mlu_mode", "remove_driver", "reboot"]


def test_a_damaged_record_of_the_mode_is_named():
    with pytest.raises(Failure, match=r"owned\.json is damaged"):
        mlu("m", running(), {"owned": {"mlu_mode": {"profiles": "3"}}})


def test_a_daemonset_goes_once_no_node_has_its_configuration():
    old = workload("npuops-cambricon-device-plugin-default", revision="x")
    moving, staying = (node(name, labels={CONFIG_LABEL: "default"}) for name in "mn")
    hosts = [mlu("m", running(), npu_mlu_mode="env-share")]
    alone = plan(hosts, cluster(moving, workloads=[old])).cluster
    assert alone.has(ApplyPlugin)
    assert [item["metadata"]["name"] for item in alone.find(RemovePlugin).definitions] == [old.name]
    assert not plan(hosts, cluster(moving, staying, workloads=[old])).cluster.has(RemovePlugin)


@pytest.mark.parametrize(
    ("name", "image", "annotations", "component"),
    [
        ("cambricon-device-plugin", "trainer:1", {}, ""),
        ("hami-scheduler", "trainer:1", {}, ""),
        ("plugin", "registry.test/cambricon-k8s-device-plugin:v2", {}, "mlu_plugin"),
        ("npuops-cambricon-device-plugin-default", "own-build:1", {REVISION: "x"}, "mlu_plugin"),
        ("npuops-cambricon-mlu-exporter-default", "own-build:1", {REVISION: "x"}, "mlu_exporter"),
        ("hami-scheduler", "projecthami/hami:v2.7.0", {}, "mlu_scheduler"),
    ],
)
def test_a_name_alone_makes_no_component(name, image, annotations, component):
    item = {
        "metadata": {"name": name, "namespace": "team", "annotations": annotations},
        "spec": {"selector": {}, "template": {"spec": {"containers": [{"image": image}]}}},
    }
    assert Workload.of("DaemonSet", item, VENDOR.components).component == component


def test_a_cards_health_is_not_read_and_so_neither_ok_nor_a_fault():
    seen = mlu("m", running(), npu_operator_delivery="none")
    result = plan([seen]).nodes["m"]
    assert codes(result) == []
    assert "the health of NPU 0, 1 was not read" in result.notes
    report = Report.of([findings.node_row(Progress("m", result), seen, [])], ClusterRow("none", [], []), "")
    assert [chip.health for chip in report.nodes[0].chips] == ["not read"] * 2
    assert b"<b>0 of 2</b> chips healthy, 2 not read" in formats.files(report)["report.html"]
