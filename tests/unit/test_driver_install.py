"""The order of driver, flash and reboot, the install path, and the build for another kernel."""

import platform
from dataclasses import replace
from types import SimpleNamespace

import pytest

from plugins.module_utils.ascend import installer, state
from plugins.module_utils.ascend.vendor import Ascend
from plugins.module_utils.base import records
from plugins.module_utils.base.errors import NodeError
from plugins.module_utils.base.programs import Output
from plugins.module_utils.cambricon import installer as mlu_installer
from plugins.module_utils.system import drivers, kernels, npu_facts, os_packages
from plugins.plugin_utils.config.run import Goal
from plugins.plugin_utils.core.steps import Plan
from plugins.plugin_utils.steps.driver import InstallDriver
from tests.unit.builders import TOOLS, codes, host, plan, working

UPGRADE = replace(TOOLS, goal=Goal.UPGRADE)
OLD = working("25.3.rc1", "7.8.0.2.212")
NO_ANSWER = "dcmi module initialize failed. ret is -8005"
INSTALLED = "Driver package installed successfully!"


def alone(*changes, run=TOOLS, **variables):
    return plan([host("a", *changes, npu_operator_delivery="none", **variables)], run=run).nodes["a"]


@pytest.fixture
def node(tmp_path, monkeypatch):
    """Its installers say `says`, and `ran` has each one's part and time limit."""
    node = SimpleNamespace(says=INSTALLED, cards=["0"], ran=[], request=tmp_path / "reboot")

    def run(argv, timeout, *_):
        node.ran.append((argv[1], timeout))
        return Output(0, node.says)

    monkeypatch.setattr(records, "STATE_DIR", tmp_path)
    monkeypatch.setattr(installer, "REBOOT_REQUEST", node.request)
    monkeypatch.setattr(installer, "DKMS_TREE", tmp_path / "dkms")
    monkeypatch.setattr(installer, "_flags", lambda *_: [])
    monkeypatch.setattr(installer, "run", run)
    monkeypatch.setattr(state, "card_ids", lambda: node.cards)
    monkeypatch.setattr(state, "driver_root", lambda: tmp_path)
    monkeypatch.setattr(Ascend, "installers", lambda _, __, parts, ___: {part: part for part in parts})
    monkeypatch.setattr(npu_facts, "observe", dict)
    node.install = lambda *parts: drivers.install("ascend", "1", [*parts], [], {}, False, {}, f"{tmp_path}/work", {})
    return node


def test_no_installer_has_a_time_limit(node):
    node.install("driver", "firmware")
    assert node.ran == [("driver", None), ("firmware", None)]


@pytest.mark.parametrize(
    ("says", "cards", "waits"),
    [
        ("There are some chips not ready, please check after reboot", ["0"], True),
        ("Reboot needed for installation/upgrade to take effect!", [], True),
        ("Reboot needed for installation/upgrade to take effect!", ["0"], False),
    ],
)
def test_chips_that_are_down_are_flashed_after_a_reboot(node, says, cards, waits):
    node.says, node.cards = f"{INSTALLED} {says}", cards
    node.install("driver", "firmware")
    assert records.load_state("install").get("remaining") == (["firmware"] if waits else None)
    node.request.unlink()
    if waits:
        node.install("firmware")
    assert [part for part, _ in node.ran] == ["driver", "firmware"]
    assert not records.load_state("install")


def test_a_rerun_plans_that_reboot_too():
    unfinished = {"version": "25.5.0", "remaining": ["firmware"]}
    result = alone(working(reboot_requested=True, smi=NO_ANSWER, unfinished=unfinished))
    assert result.find(InstallDriver).summary == "reboot to start the chips, and finish installing firmware 25.5.0"


@pytest.mark.parametrize(
    ("left", "order"),
    [
        (working(), ["firmware", "driver"]),
        (working(smi=NO_ANSWER), ["driver", "firmware"]),
        (working(health=("OK",)), ["driver", "firmware"]),
        ({}, ["driver", "firmware"]),
    ],
    ids=["chips answer", "none answers", "one is missing", "no driver"],
)
def test_a_rollback_flashes_first_if_the_failed_release_reaches_every_chip(left, order, monkeypatch):
    step = Plan(alone(OLD, run=UPGRADE, npu_driver_version="25.5.0").rollback).find(InstallDriver)
    seen, asked = host("a", left), []
    monkeypatch.setattr(InstallDriver, "_run", lambda _, __, parts: asked.append(parts))
    step.apply(SimpleNamespace(seen=seen, current=lambda: seen, progress=SimpleNamespace(undone_for=["a fault"])))
    assert asked == [order]


def test_modules_that_the_uninstaller_cannot_remove_ask_for_a_reboot(node, tmp_path):
    (tmp_path / "driver/script").mkdir(parents=True)
    (tmp_path / "driver/script/uninstall.sh").touch()
    node.says = "[WARNING]Kernel modules can not be removed, reboot needed for uninstallation to take effect!"
    installer.remove_driver()
    assert node.request.exists()


@pytest.mark.parametrize(
    ("said", "advice"),
    [
        ("The given directory, including its parents, should belong to root", "must belong to root"),
        ("ERR_NO:0x0003;ERR_DES:The HwHiAiUser do not have the permission to access /usr/local/Ascend", "chmod 755"),
        ("ERR_NO:0x0003;ERR_DES:install path /a not exists,runpackage only support create one level", "create it"),
    ],
)
def test_the_advice_for_a_refused_path(said, advice):
    assert advice in installer.explain(Output(1, said))


def folder(path, uid=0, mode=0o755):
    return {"install_folders": {path: {"uid": uid, "gid": 0, "mode": mode}}}


@pytest.mark.parametrize(
    ("changes", "path", "fix"),
    [
        ({}, "/opt/huawei", None),
        (folder("/usr/local/Ascend", uid=1000), "/usr/local/Ascend", None),
        (folder("/usr/local/Ascend", mode=0o750), "/usr/local/Ascend", "run `chmod 755 /usr/local/Ascend`"),
        (folder("/opt", uid=1000), "/opt/huawei", "run `chown root /opt`"),
        (folder("/opt", mode=0o711), "/opt/huawei", "run `chmod 755 /opt`"),
        ({}, "/data/npu/huawei", "create it"),
    ],
)
def test_a_path_that_the_installer_would_refuse_is_blocked(changes, path, fix):
    result = alone(changes, npu_driver_install_path=path, npu_runtime_enabled=False)
    assert [problem.fix for problem in result.problems] == [fix] * bool(fix)


def test_containers_get_libraries_from_the_default_path_only():
    variables = {"npu_driver_install_path": "/opt/huawei", "npu_driver_owner": "host"}
    assert codes(alone(**variables)) == ["driver-path"]
    assert codes(plan([host("a", **variables, npu_runtime_enabled=False)]).nodes["a"]) == ["driver-path"]


def test_an_upgrade_needs_the_next_kernels_headers_although_that_has_the_old_driver():
    both = {"kernel": {"next": "6.8.0", "with_driver": [OLD["kernel"]["with_driver"][0], "6.8.0"]}}
    result = alone(OLD, both, run=UPGRADE, npu_driver_version="25.5.0")
    assert result.arguments()["os_packages"]["names"] == ["linux-headers-6.8.0"]


def test_a_service_pack_that_huawei_does_not_list_gets_a_note():
    def notes(pack):
        return alone({"os_release": {"ID": "openEuler", "VERSION_ID": "24.03", "VERSION": f"24.03 (LTS-{pack})"}}).notes

    assert notes("SP1") == []
    assert notes("SP3") == [
        "Huawei lists openEuler 24.03 SP1, and not openEuler 24.03 SP3, so the driver may not build"
    ]


@pytest.mark.parametrize("obeys", [True, False])
def test_cambricons_module_that_was_built_against_the_running_kernel_is_built_again(obeys, tmp_path, monkeypatch):
    built = {"against": platform.release()}

    def dkms(argv, _, environment=None):
        if argv[1] == "remove":
            built.clear()
        else:
            built.setdefault("against", environment["KERNEL_UNAME"] if obeys else platform.release())
        return Output(0, "")

    monkeypatch.setattr(records, "STATE_DIR", tmp_path)
    monkeypatch.setattr(drivers, "run", dkms)
    monkeypatch.setattr(kernels, "module_files", lambda *_: [tmp_path / "cambricon-drv.ko"] * len(built))
    monkeypatch.setattr(kernels, "run", lambda _: Output(0, f"{built['against']} SMP mod_unload"))
    assert not kernels.has_driver("6.8.0", ())
    if obeys:
        drivers.build_for_kernel("cambricon", "mlu/5.10.22", "6.8.0")
    else:
        with pytest.raises(NodeError, match="could not build"):
            drivers.build_for_kernel("cambricon", "mlu/5.10.22", "6.8.0")
    assert kernels.has_driver("6.8.0", ()) is obeys


def test_module_options_outlast_cambricons_package_which_overwrites_them(tmp_path, monkeypatch):
    options, shipped = tmp_path / "cambricon-drv.conf", "# New.\noptions cambricon-drv virtcon_en=1\n"
    options.write_text("# Old.\noptions cambricon-drv virtcon_en=1\noptions cambricon-drv inline_ecc_en=1\n")
    monkeypatch.setattr(records, "STATE_DIR", tmp_path)
    monkeypatch.setattr(mlu_installer, "MODULE_OPTIONS", options)
    monkeypatch.setattr(mlu_installer, "APT_SETTINGS", tmp_path / "apt")
    monkeypatch.setattr(mlu_installer, "REBOOT_REQUEST", tmp_path / "reboot")
    monkeypatch.setattr(mlu_installer.state, "loose_files", list)
    monkeypatch.setattr(kernels, "has_driver", lambda *_: True)
    monkeypatch.setattr(os_packages, "run_on_database", lambda *_: options.write_text(shipped) and Output(0, ""))
    mlu_installer.run_installer("driver", tmp_path / "driver.deb", {}, tmp_path)
    assert options.read_text() == f"{shipped}options cambricon-drv inline_ecc_en=1\n"
