import json
import os
import platform
import signal
import subprocess

import pytest

from tests import evidence

NONE = {"npu_operator_delivery": "none"}
PASSWORD = "registry-password-5e1f"
AUTH = f"""
# Our own registry.
[plugins."io.containerd.grpc.v1.cri".registry.configs."registry.example.com".auth]
  password = "{PASSWORD}"
"""
NEXT_KERNEL = "99.0.0-lab"


def boot_next(node, kernel):
    node.sh(f'touch /boot/vmlinuz-{kernel}; sed -i "s/vmlinuz-[^ ]*/vmlinuz-{kernel}/" /boot/grub*/grub.cfg')


@pytest.fixture(scope="module")
def converged(lab, play):
    """Each host is awkward in its own way."""
    a910, duo, vm, dock = map(lab.node, ("a910", "duo", "vm910", "dock"))
    a910.sh("mount -t tmpfs -o noexec,mode=1777 tmpfs /tmp; echo 'Defaults umask=0077' > /etc/sudoers.d/umask")
    a910.sh(f"cat >> /etc/containerd/config.toml <<'END'\n{AUTH}END\ncp /etc/containerd/config.toml /root/before.toml")
    boot_next(dock, NEXT_KERNEL)
    duo.set_faults(chips_stay_down=True)
    duo.sh("python3 -m venv /opt/training")
    dock.sh("cp /etc/docker/daemon.json /root/before.json")
    bare_files = [
        row for row in lab.releases if row["package"].endswith(".run") and row["arch"] in (platform.machine(), "")
    ]
    play.host_vars = {
        "a910": {"npu_packages_source": "controller", "npu_packages_dir": str(lab.packages_dir)},
        "duo": {
            "npu_hold_kernel": True,
            "npu_mindio_tft_enabled": True,
            "npu_mindio_python": "/opt/training/bin/python",
        },
        "vm910": {
            "npu_runtime_version": "26.1.0",
            "npu_accept_eula": "yes",
            "npu_packages_source": "node",
            "npu_packages_dir": "/srv",
        },
        "dock": {"npu_releases": bare_files},
    }
    for path in lab.packages_dir.iterdir():
        (vm.root / "srv" / path.name).write_bytes(path.read_bytes())
    with evidence.nothing_changes(lab, cluster=False):
        planned = play("site.yml", "--check", **NONE)
    assert set(planned.statuses.values()) == {"planned"}
    return play("site.yml", "-vvvv", **NONE)


def test_every_host_ran_a_container(converged):
    assert converged.statuses == dict.fromkeys(("a910", "duo", "vm910", "dock"), "ready")
    assert converged.summary["driver_owner"] == "host"


@pytest.mark.parametrize("name", ["a910", "dock"])
def test_the_driver_came_first_then_firmware_then_one_reboot(lab, converged, name):
    programs = [call["program"] for call in lab.node(name).calls() if call["program"] != "dkms"]
    assert programs == ["boot", "driver", "firmware", "runtime", "boot"]
    assert converged.summary["nodes"][name]["firmware"] == "7.8.0.5.216"


def test_chips_that_stayed_down_were_started_by_a_reboot_before_the_flash(lab, converged):
    programs = [call["program"] for call in lab.node("duo").calls() if call["program"] != "dkms"]
    assert programs == ["boot", "driver", "boot", "firmware", "runtime", "boot"]
    assert converged.summary["nodes"]["duo"]["firmware"] == "7.8.0.5.216"


def test_a_virtual_machine_got_no_firmware_and_no_reboot(lab, converged):
    assert [call["program"] for call in lab.node("vm910").calls() if call["program"] != "dkms"] == [
        "boot",
        "driver",
        "runtime",
    ]


def test_a_restrictive_umask_left_the_driver_readable(lab, converged):
    assert lab.node("a910").testinfra().file("/usr/local/Ascend/driver/lib64").mode & 0o005 == 0o005


def test_the_next_kernel_a_kernel_hold_and_mindio(lab, converged):
    duo = lab.node("duo")
    assert lab.node("dock").sh(f"find /lib/modules/{NEXT_KERNEL}/updates -name 'drv_pcie_host.ko*'")
    assert "exclude=kernel kernel-core" in duo.sh("cat /etc/dnf/dnf.conf")
    assert duo.sh("/opt/training/bin/python -c 'import mindio_ttp; print(mindio_ttp.__file__)'").startswith(
        "/opt/training"
    )


def test_containerds_file_kept_everything_and_its_password_reached_no_log(lab, converged):
    node = lab.node("a910")
    before, after = node.sh("cat /root/before.toml"), node.sh("cat /etc/containerd/config.toml")
    assert {line for line in before.splitlines() if "default_runtime_name" not in line} <= set(after.splitlines())
    assert node.sh("cat /etc/containerd/config.toml.npuops-*.bak") == before
    assert 'default_runtime_name = "ascend"' in node.sh("containerd config dump")
    assert PASSWORD not in converged.output
    assert PASSWORD not in node.sh("journalctl --no-pager")


def test_docker_kept_its_settings_and_has_the_runtime(lab, converged):
    node = lab.node("dock")
    assert (
        json.loads(node.sh("cat /root/before.json")).items()
        <= json.loads(node.sh("cat /etc/docker/daemon.json")).items()
    )
    assert node.sh("docker info --format '{{.DefaultRuntime}}'").strip() == "ascend"
    assert node.sh("docker ps --all --quiet") == ""


def test_a_rerun_calls_no_installer_and_restarts_nothing(lab, play, converged):
    with evidence.nothing_changes(lab, cluster=False):
        assert play("site.yml", **NONE).changed == 0
        assert play("verify.yml", **NONE).changed == 0


def test_a_driver_that_a_kernel_update_unloaded_is_repaired_without_a_flash(lab, play, converged):
    node = lab.node("a910")
    node.sh("/opt/lab/host/bin/after-kernel-update")
    assert play("site.yml", "--limit", "a910", **NONE).statuses == {"a910": "ready"}
    assert (len(node.calls("driver")), evidence.flashes(node), evidence.reboots(node)) == (2, 1, 1)


def test_a_reboot_waits_for_card_holders_and_containers(lab, play, converged):
    node = lab.node("dock")
    node.sh(f"touch /run/npuops-reboot-required; docker run -d --name web --network none {evidence.IMAGE} sleep 600")
    node.sh("systemd-run --unit training sh -c 'exec sleep 600 </dev/davinci0'")
    result = play("site.yml", "--limit", "dock", ok=False, npu_drain_timeout=2, **NONE)
    assert result.statuses == {"dock": "pending"}
    assert "sleep (PID" in result.problem("card-in-use", "dock")
    assert "containers web run" in result.problem("containers", "dock")
    assert evidence.reboots(node) == 1
    node.sh("systemctl stop training; docker rm --force web")


def test_the_controller_is_never_rebooted(lab, play, converged, tmp_path):
    node = lab.node("dock")
    (tmp_path / "boot_id").write_text(node.boot_id() + "\n")
    wrapper = tmp_path / "ansible-playbook"
    # The controller shares the node's boot id, as a job that runs on it would.
    bind = f"mount --bind {tmp_path}/boot_id /proc/sys/kernel/random/boot_id"
    wrapper.write_text(
        f'#!/bin/sh\nexec unshare --mount sh -c \'{bind} && PATH=${{PATH#*:}} ansible-playbook "$@"\' sh "$@"\n'
    )
    wrapper.chmod(0o755)
    result = play(
        "site.yml", "--limit", "dock", ok=False, env={"PATH": f"{tmp_path}:{lab.environment()['PATH']}"}, **NONE
    )
    assert "reboot it yourself" in result.problem("controller", "dock")
    assert evidence.reboots(node) == 1


def test_an_idle_container_with_the_devices_stops_an_upgrade_before_the_flash(lab, play, converged):
    node = lab.node("dock")
    node.sh(f"docker run -d --name idle --network none --device /dev/davinci_manager {evidence.IMAGE} sleep 600")
    play.host_vars = {}
    variables = {"npu_driver_version": "25.3.rc1", "npu_stop_containers": True, "npu_drain_timeout": 1, **NONE}
    result = play("upgrade.yml", "--limit", "dock", ok=False, **variables)
    assert "containers idle have" in result.problem("card-in-use", "dock")
    assert evidence.flashes(node) == 1
    node.sh("docker rm --force idle")


def test_an_uninstaller_that_cannot_unload_the_modules_gets_its_reboot(lab, play, converged):
    node = lab.node("vm910")
    node.set_faults(modules_stuck=True)
    assert play("uninstall.yml", "--limit", "vm910", npu_uninstall_confirm=True, **NONE).statuses == {
        "vm910": "removed"
    }
    assert evidence.reboots(node) == 1


@pytest.fixture(scope="module")
def fresh(lab, play, converged):
    play.host_vars = {}
    return [lab.add_node(name) for name in ("a910-2", "a910-3", "duo-2")]


def test_what_could_not_finish_is_blocked_with_its_real_cause(lab, play, fresh):
    interrupted, cut_off, updated = fresh
    interrupted.sh("touch /var/lib/dpkg/updates/0001; install -d -m 750 /usr/local/Ascend")
    cut_off.sh("echo 'Acquire::http::Proxy \"http://127.0.0.1:9\"; Acquire::Retries 0;' > /etc/apt/apt.conf.d/proxy")
    boot_next(updated, NEXT_KERNEL)
    with evidence.nothing_changes(lab, fresh, cluster=False):
        result = play("site.yml", "--limit", "a910-2,a910-3,duo-2", ok=False, **NONE)
    assert "dpkg --configure -a" in result.problem("os-packages", interrupted.name)
    assert "chmod 755 /usr/local/Ascend" in result.problem("driver-path", interrupted.name)
    assert "Could not connect to 127.0.0.1:9" in result.problem("os-packages", cut_off.name)
    assert "one kernel-devel at a time" in result.problem("next-kernel", updated.name)
    interrupted.sh("rm -r /var/lib/dpkg/updates/0001 /usr/local/Ascend")
    cut_off.sh("rm /etc/apt/apt.conf.d/proxy")
    boot_next(updated, platform.release())


def test_a_failed_canary_shows_the_logs_and_stops_its_chip_alone(lab, play, fresh):
    for node in fresh[:2]:
        node.set_faults(dkms_fails=True)
    fresh[2].set_faults(installer_hangs=True)
    result = play(
        "site.yml",
        "--limit",
        "a910-2,a910-3,duo-2",
        ok=False,
        npu_driver_version="25.3.RC1",
        npu_install_timeout=2,
        **NONE,
    )
    canary, spared = sorted(fresh[:2], key=lambda node: not node.calls("driver"))
    message = result.problem("task", canary.name)
    assert all(text in message for text in ("the module did not build", "ascend_install.log:", "make.log:"))
    assert canary.name in result.problem("canary", spared.name)
    assert not spared.calls("driver")
    assert "it goes on" in result.problem("still-running", "duo-2")
    fresh[2].set_faults()


def test_a_retry_starts_clean_and_survives_the_death_of_the_run(lab, play, fresh):
    node = max(fresh[:2], key=lambda node: len(node.calls("driver")))
    node.set_faults(install_seconds=3)
    process = play.start("site.yml", "--limit", node.name, stdout=subprocess.DEVNULL, **NONE)
    evidence.eventually(lambda: len(node.calls("driver")) == 2)
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    node.sh("kill -9 $(grep -l ^sshd /proc/*/comm | cut -d/ -f3); systemctl restart ssh", check=False)
    result = play("site.yml", "--limit", node.name, **NONE)
    assert result.summary["nodes"][node.name]["driver"] == "25.3.rc1"
    assert (len(node.calls("driver")), evidence.flashes(node), evidence.reboots(node)) == (2, 1, 1)


def test_an_engine_that_does_not_return_gets_its_old_file_back(lab, play, fresh):
    node = fresh[2]
    before = node.sh("cat /etc/containerd/config.toml")
    node.sh(
        "mkdir -p /etc/systemd/system/containerd.service.d; "
        "printf '[Service]\\nRestart=no\\nExecStartPre=/bin/sh -c \"! grep -q ascend /etc/containerd/config.toml\"\\n' "
        "> /etc/systemd/system/containerd.service.d/picky.conf; systemctl daemon-reload"
    )
    result = play("site.yml", "--limit", "duo-2", ok=False, **NONE)
    assert "is restored, and it runs again" in result.problem("engine", "duo-2")
    assert node.sh("cat /etc/containerd/config.toml") == before
    assert node.testinfra().service("containerd").is_running
    assert len(node.calls("driver")) == 1


def test_a_licence_prompt_needs_the_users_acceptance(play, fresh):
    spared = min(fresh[:2], key=lambda node: len(node.calls("driver")))
    result = play("site.yml", "--limit", spared.name, "--check", ok=False, npu_runtime_version="26.1.0", **NONE)
    assert "npu_accept_eula=true" in result.problem("eula", spared.name)


def test_a_later_batch_of_a_serial_play_needs_no_second_canary(lab, play, fresh):
    canary = min(fresh[:2], key=lambda node: len(node.calls("driver")))
    batch = [lab.add_node(name) for name in ("a910-4", "a910-5")]
    for node in (canary, *batch):
        node.set_faults(firmware_live=True, install_seconds=2 * (node in batch))
    play.host_vars = {canary.name: {"npu_driver_install_path": "/opt/huawei"}}
    result = play.role(
        "npu_driver",
        "--limit",
        f"{canary.name},a910-4,a910-5",
        keywords={"serial": [1, 2]},
        npu_runtime_enabled=False,
        **NONE,
    )
    assert "Version: 25.5.0" in evidence.npu_smi(canary, root="/opt/huawei")
    assert max(node.calls("driver")[0]["time"] for node in batch) < min(
        node.calls("firmware")[0]["time"] for node in batch
    )
    assert result.output.count("order: canaries") == 1
