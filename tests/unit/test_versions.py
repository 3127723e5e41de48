import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plugins.plugin_utils.core.errors import InputError
from plugins.plugin_utils.core.versions import normalize, same, sort_key

ORDERS = [
    "6.0.0 23.0.rc1 23.0.RC2 23.0.rc2.2 23.0.rc10 23.0.0 23.0.7 24.1.t5 24.1.rc3 24.1.0 24.1.0.3 25.0.rc1.b010 "
    "25.0.rc1 25.0.rc1.1 25.5.0.b061 25.5.0.b100 25.5.0 25.5.0_sph001 25.5.0.1 25.10.0 26.0.rc1",
    "7.1.0.5.220 7.1.0.11.220 7.8.0.5.201 7.8.0.5.216 9.0.0.0.205",
    "8.0.RC1.alpha003 8.0.RC1.beta1 8.0.RC1 8.0.0 8.5.0.alpha002 8.5.0",
    "v1.1.3 1.2.0 v1.2.4 26.6.0 26.9.0-rc.2 26.9.0-rc.10 26.9.0",
]
numbers = st.integers(0, 30)
fields = st.builds("{}{}".format, st.sampled_from(["", "", "rc", "b", "t"]), numbers)
versions = st.builds(
    lambda a, b, rest: ".".join([str(a), str(b), *rest]), numbers, numbers, st.lists(fields, max_size=3)
)


@pytest.mark.parametrize("order", ORDERS)
@given(data=st.data())
def test_known_orders(order, data):
    assert sorted(data.draw(st.permutations(order.split())), key=sort_key) == order.split()


@given(versions, versions)
def test_keys_are_equal_only_for_one_version(a, b):
    assert (sort_key(a) == sort_key(b)) == same(a, b) == (a == b)


@given(versions, numbers)
def test_builds_come_before_and_patches_after(version, number):
    assert sort_key(f"{version}.b{number}") < sort_key(version) < sort_key(f"{version}.{number}")


@given(versions)
def test_spelling_does_not_count(version):
    assert normalize(f" V{version.upper()}\n") == version
    assert same(f"v{version.upper()}", version)


@pytest.mark.parametrize("value", [25.5, 25, True, datetime.date(2025, 5, 1)])
def test_what_yaml_converted_is_explained(value):
    with pytest.raises(InputError, match=r"YAML.*quotes"):
        normalize(value)


@pytest.mark.parametrize(
    "value", ["", "latest", "25", "25.5.", "25..0", "25.5.0 x", "1.2/..", "1." + "9" * 9999, None, []]
)
def test_other_values_are_no_version(value):
    with pytest.raises(InputError, match="is not a version"):
        normalize(value)


@given(st.text())
def test_nothing_is_the_same_as_an_unknown_version(text):
    assert not same(text, "")
    assert not same(" ", text)
