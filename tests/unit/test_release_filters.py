import pytest
from ansible.errors import AnsibleFilterError

from plugins.filter.parse_npu_smi import parse_npu_smi
from plugins.filter.select_release import select_release
from plugins.filter.version_sort import version_sort


def test_version_sort_keeps_the_spelling():
    assert version_sort(iter(["v24.1.0", "24.1.RC3"])) == ["24.1.RC3", "v24.1.0"]
    assert version_sort(["24.1.RC3", "v24.1.0"], reverse="yes") == ["v24.1.0", "24.1.RC3"]


def test_select_release():
    assert select_release({"chip": "910B", "arch": "amd64"})["package"] == "Ascend-hdk-910b-npu_25.5.0_linux-x86-64.zip"
    wanted = {"chip": "a3", "arch": "aarch64", "version": "26.1.1"}
    assert (
        select_release(wanted, releases=[{**wanted, "url": "https://m/a.zip", "sha256": "a" * 64}])["package"]
        == "a.zip"
    )


@pytest.mark.parametrize(
    ("function", "value", "message"),
    [
        (parse_npu_smi, "ret is -8020", "used by another"),
        (parse_npu_smi, {"stdout": ""}, "takes text"),
        (version_sort, "25.5.0", "takes a list"),
        (version_sort, [25.5], "quotes"),
        (select_release, "910b", "takes a mapping"),
        (select_release, {"chip": "910b"}, "needs arch"),
        (select_release, {"chip": "910b", "arch": "arm64", "verison": "25.2.0"}, "Did you mean version"),
        (select_release, {"chip": "910b", "arch": "arm64", "version": "1.0.0"}, "Known: 26.0.rc1"),
    ],
)
def test_failures_reach_the_user_as_filter_errors(function, value, message):
    with pytest.raises(AnsibleFilterError, match=message):
        function(value)
