"""`make vm` runs these in order, on one guest. ARCH=aarch64 makes it an Arm guest."""

import os
import platform
from functools import partial

import pytest

from tests.lab.api import Lab
from tests.playbooks import Player

from .guest import Guest

MACHINE = os.environ.get("ARCH") or platform.machine()
MODULE = "drv_pcie_host"


@pytest.fixture(scope="module")
def lab():
    yield Lab.up(nodes=[], cluster=False)
    Lab.down()


@pytest.fixture(scope="module")
def guest(lab):
    with Guest(MACHINE) as running:
        yield running


@pytest.fixture(scope="module")
def play(lab, guest, tmp_path_factory):
    return partial(
        Player(lab, tmp_path_factory.mktemp("play")),
        npu_operator_delivery="none",
        npu_runtime_enabled=False,
        npu_packages_source="controller",
        npu_packages_dir=str(lab.packages_dir),
        # Emulation is slow.
        **{f"npu_{name}_timeout": 800 for name in ("install", "reboot")},
    )


def assert_runs_the_driver_on(guest, release):
    assert guest.sh("uname -r") == release
    assert guest.sh(f"cat /sys/module/{MODULE}/version") == "25.5.0"
    assert guest.sh(f"modinfo --field vermagic {MODULE}").startswith(release)
    assert f"{release}, {MACHINE}: installed" in guest.sh("dkms status")


def install_kernel(guest, release):
    """Without its headers, so DKMS's own hook builds nothing."""
    guest.sh(f"apt-get update && apt-get install --yes --no-install-recommends linux-image-{release}")


def test_real_dkms_builds_the_module_and_the_kernel_loads_it(guest, play):
    assert (guest.sh("uname -m"), guest.sh("stat --file-system --format=%T /sys/fs/cgroup")) == (MACHINE, "cgroup2fs")
    assert play("site.yml").statuses == {"guest": "ready"}
    assert_runs_the_driver_on(guest, guest.kernels[0])
    assert play("site.yml").changed == 0


def test_our_reboot_into_a_new_kernel_finds_the_driver_built(guest, play):
    install_kernel(guest, guest.kernels[1])
    guest.sh("touch /run/npuops-reboot-required")
    assert play("site.yml").summary["nodes"]["guest"]["rebooted"]
    assert_runs_the_driver_on(guest, guest.kernels[1])


def test_a_driver_that_somebodys_reboot_into_a_new_kernel_has_lost_is_repaired(guest, play):
    install_kernel(guest, guest.kernels[2])
    guest.reboot()
    assert MODULE not in guest.sh("cat /proc/modules")
    assert play("verify.yml", ok=False).statuses == {"guest": "failed"}
    assert play("site.yml").statuses == {"guest": "ready"}
    assert_runs_the_driver_on(guest, guest.kernels[2])
