import pytest
from hypothesis import given
from hypothesis import strategies as st

from plugins.plugin_utils.vendors.ascend.systems import check


def system(os_id, release, version=""):
    return {"ID": os_id, "VERSION_ID": release, "VERSION": version}


EULER = system("openEuler", "22.03", "22.03 (LTS-SP4)")


@pytest.mark.parametrize(
    ("os_release", "chip", "arch", "name", "supported", "in_guide"),
    [
        (EULER, "910b", "aarch64", "openEuler 22.03 SP4", True, True),
        (EULER, "310p", "x86_64", "openEuler 22.03 SP4", True, False),
        (EULER, "a3", "aarch64", "openEuler 22.03 SP4", True, False),
        (EULER, "a3", "x86_64", "openEuler 22.03 SP4", False, False),
        (system("ubuntu", "24.04"), "910b", "aarch64", "Ubuntu 24.04", True, False),
        (system("ubuntu", "24.04"), "910b", "x86_64", "Ubuntu 24.04", False, False),
        (system("kylin", "v10", "V10 (Lance)"), "910b", "aarch64", "Kylin V10", True, False),
        (system("euleros", "2.0", "2.0 (SP10x86_64)"), "910b", "x86_64", "EulerOS 2.10", True, False),
        (system("euleros", "2.0", "2.0 (SP8)"), "910b", "aarch64", "EulerOS 2.8", False, False),
        (system("ctyunos", "23.01"), "910b", "aarch64", "CTyunOS 23.01", True, False),
        (system("debian", "12"), "a3", "aarch64", "Debian 12", False, False),
        ({**system("pop", "22.04"), "ID_LIKE": "ubuntu"}, "910b", "aarch64", "pop 22.04", False, False),
        ({}, "910b", "aarch64", "an unknown system", False, False),
    ],
)
def test_systems(os_release, chip, arch, name, supported, in_guide):
    support = check(os_release, chip, arch, "", None)
    assert (support.name, support.supported, support.in_alauda_guide) == (name, supported, in_guide)


@given(st.integers(1, 20), st.sampled_from(["910b", "310p"]), st.sampled_from(["aarch64", "x86_64"]))
def test_point_releases_and_service_packs(number, chip, arch):
    ubuntu = check(system("ubuntu", "22.04", f"22.04.{number} LTS (Jammy Jellyfish)"), chip, arch, "", "25.5.0")
    assert (ubuntu.name, ubuntu.supported) == (f"Ubuntu 22.04.{number}", True)
    assert check(system("openEuler", "22.03", f"22.03 (LTS-SP{number})"), chip, arch, "", "25.5.0").supported


def test_needed_lists_the_systems():
    assert check({}, "910b", "x86_64", "", None).needed == "Ubuntu 22.04, openEuler 22.03, EulerOS 2.10, CentOS 7"


@pytest.mark.parametrize(("driver", "supported"), [("24.1.rc1", False), ("24.1.RC2", True), (None, True)])
def test_minimum_driver(driver, supported):
    support = check(EULER, "310p", "aarch64", "Atlas 300I Duo", driver)
    assert support.supported == supported
    assert ("driver 24.1.rc2 or later" in support.needed) != supported
    assert check(EULER, "310p", "aarch64", "Atlas 300I Pro/300V", driver).supported
