import time
from dataclasses import fields
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from plugins.plugin_utils.adapter.extensions import SECTIONS
from plugins.plugin_utils.config import inputs
from plugins.plugin_utils.config.settings import FleetSettings, Settings
from plugins.plugin_utils.core import selectors
from plugins.plugin_utils.core.errors import InputError
from plugins.plugin_utils.vendors.ascend.settings import AscendFleetSettings
from tools import variable_reference


def parse(variables):
    return inputs.parse(variables, SECTIONS)


def sections(variables):
    settings = parse(variables)
    return [settings, settings.fleet, *map(settings.of, SECTIONS)]


def test_a_survey_gives_the_same_settings_as_yaml():
    typed = {
        "npu_noded_enabled": True,
        "npu_drain_timeout": 60,
        "npu_master_nodes": ["a", "b"],
        "npu_helm_values": {"x": 1},
        "npu_max_unavailable": 2,
    }
    survey = {
        "npu_noded_enabled": " Yes",
        "npu_drain_timeout": "60",
        "npu_master_nodes": "a,\r\nb\r\n",
        "npu_helm_values": "x: 1",
        "npu_max_unavailable": "2",
    }
    assert sections(survey | {"npu_driver_version": "", "npu_driver_owner": None}) == sections(typed)


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("npu_driver_verison", "25.5.0", "did you mean npu_driver_version?"),
        ("npu_host", "workers", "did you mean npu_hosts?"),
        ("NPU_DRIVER_OWNER", "host", "did you mean npu_driver_owner?"),
        ("npu_operator_delivery", "hlem", "did you mean helm?"),
        ("npu_packages_source", "controler", "did you mean controller?"),
        ("npu_noded_enabled", "ture", "did you mean true?"),
        ("npu_operator_form_fields", {"nodd": "x"}, "did you mean noded?"),
        ("npu_driver_version", 25.5, "uot"),
        ("npu_drain_timeout", "10m", "whole number"),
        ("npu_max_unavailable", "0", "percentage"),
        ("npu_image_registry", "https://r.example.com", "without https://"),
        ("npu_evict_selector", "app in trainer", "label selector"),
        ("npu_extra_os_packages", "--allow-unauthenticated", "package name"),
        ("npu_work_dir", "/tmp/a b", "absolute path"),
        ("npu_node_labels", {"rack": 7}, "quote numbers"),
        ("npu_releases", "[" * 5000, "nested more than 32 deep"),
    ],
)
def test_a_wrong_input_is_refused_with_help(name, value, message):
    with pytest.raises(InputError, match=name) as refusal:
        parse({name: value})
    assert message in str(refusal.value)


def test_every_wrong_input_is_named_at_once():
    with pytest.raises(InputError, match=r"npu_driver_ownr.*npu_drain_timeout"):
        parse({"npu_driver_ownr": "host", "npu_drain_timeout": "x"})


def test_a_users_own_variable_is_not_refused():
    assert inputs.misspellings(["npu_rack"]) == ([], ["npu_rack"])


def test_a_password_in_a_url_is_refused_without_repeating_it():
    with pytest.raises(InputError) as refusal:
        parse({"npu_packages_source": "https://me:hunter2@mirror.example.com"})
    assert "hunter2" not in str(refusal.value)


@given(
    name=st.sampled_from(sorted(inputs.specs())),
    value=st.recursive(
        st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=12),
        lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=4), inner, max_size=2),
        max_leaves=4,
    ),
)
def test_any_value_is_taken_or_refused_by_name(name, value):
    try:
        assert isinstance(parse({name: value}), Settings)
    except InputError as error:
        assert name in str(error)


def test_every_declared_variable_is_used():
    used = {field.name for kind in (Settings, FleetSettings, *SECTIONS) for field in fields(kind)} | {"hosts"}
    switches = {f"{key}_enabled" for key in parse({}).of(AscendFleetSettings).switches}
    secrets = {name for section in SECTIONS for name in section.SECRETS}
    assert {name[4:] for name in inputs.specs() if name not in secrets} <= used | switches


def test_the_variable_reference_is_current():
    assert (Path(__file__).parents[2] / "docs/variables.md").read_text() == variable_reference.render(), "run make docs"


@pytest.mark.parametrize(
    ("text", "matches"),
    [
        ("app=a", True),
        ("app==b", False),
        ("app!=b, tier", True),
        ("tier in (x, y),!old", True),
        ("app notin (a)", False),
        ("old", False),
    ],
)
def test_selectors(text, matches):
    assert selectors.matches(selectors.parse(text), {"app": "a", "tier": "y"}) is matches


def aliases(first, pattern):
    levels = (f"k{level}: &k{level} " + pattern % ",".join([f"*k{level - 1}"] * 9) for level in range(1, 12))
    return "\n".join([f"k0: &k0 {first}", *levels])


OVERSIZED = {
    "aliases": aliases("[x]", "[%s]"),
    "aliases in an inventory": yaml.safe_load(aliases("[x]", "[%s]")),
    "merge keys": aliases("{a: b}", "{<<: [%s]}"),
    "long text, repeated": f"a: &a {'x' * 60_000}\nb: [{'*a,' * 1000}]",
    "itself": "&a {a: *a}",
    "deep": "[" * 100_000,
    "a long number": f"a: 0x{'f' * 5000}",
}


@pytest.mark.parametrize("name", ["npu_node_labels", "npu_flavors", "npu_operator_form_extra"])
@pytest.mark.parametrize("case", OVERSIZED)
def test_an_oversized_value_is_refused_quickly_by_name(name, case):
    inputs.specs()
    started = time.process_time()
    with pytest.raises(InputError, match=f"{name}: the value is (too large|nested)"):
        parse({name: OVERSIZED[case]})
    assert time.process_time() - started < 2


def test_a_few_aliases_are_fine():
    assert parse({"npu_node_labels": "{a: &same x, b: *same}"}).node_labels == {"a": "x", "b": "x"}
