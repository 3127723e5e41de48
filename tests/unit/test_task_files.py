from pathlib import Path

import pytest

from plugins.plugin_utils.vendors.registry import VENDORS

ROLES = Path(__file__).resolve().parents[2] / "roles"
CHOSEN_BY_A_HOSTS_VARIABLE = {
    "npu_maintenance": [*VENDORS, "operator", "uninstall"],
    "npu_mirror": ["serve", "remove"],
    "npu_flavors": ["explain", "publish"],
}


@pytest.mark.parametrize("role", CHOSEN_BY_A_HOSTS_VARIABLE)
def test_such_a_file_exists_and_has_no_import_that_core_2_16_cannot_resolve(role):
    for name in CHOSEN_BY_A_HOSTS_VARIABLE[role]:
        assert "import_tasks" not in (ROLES / role / "tasks" / f"{name}.yml").read_text(), name
