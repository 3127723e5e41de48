from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plugins.plugin_utils.config.window import Window
from plugins.plugin_utils.core import durations
from plugins.plugin_utils.core.errors import InputError
from tests.unit.builders import settings_of

NIGHTS = "Mon-Fri 22:00-06:00 Asia/Shanghai"


def at(text):
    return datetime.fromisoformat(text).timestamp()


@pytest.mark.parametrize(
    ("window", "now", "minutes", "start"),
    [
        (NIGHTS, "2027-01-08T23:00+08:00", 20, "2027-01-08T23:00+08:00"),
        # Friday's night ends on Saturday.
        (NIGHTS, "2027-01-09T05:40+08:00", 20, "2027-01-09T05:40+08:00"),
        (NIGHTS, "2027-01-09T05:41+08:00", 20, "2027-01-11T22:00+08:00"),
        (NIGHTS, "2027-01-08T12:00+08:00", 481, None),
        ("sat, Sunday 00:00-24:00 +08:00", "2027-01-09T23:50+08:00", 60, "2027-01-09T23:50+08:00"),
        ("Fri-Mon 9:00 - 10:00 utc; wed 12:00-13:00 UTC", "2027-01-12T00:00Z", 30, "2027-01-13T12:00Z"),
        # The clocks go forward, so that night's window has one hour and not two.
        ("01:00-03:00 europe/london", "2027-03-28T00:00Z", 90, "2027-03-29T01:00+01:00"),
    ],
)
def test_work_starts_only_if_it_ends_inside_the_window(window, now, minutes, start):
    assert Window.of(window).next_start(at(now), 60 * minutes) == (start and at(start))


@given(st.integers(1_790_000_000, 1_830_000_000), st.integers(0, 8 * 3600))
def test_the_next_start_is_one_itself_and_comes_within_the_week(now, seconds):
    window = Window.of(NIGHTS)
    start = window.next_start(now, seconds)
    assert now <= start < now + 4 * 86400
    assert window.next_start(start, seconds) == start


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("Mon-Fri 22:00-06:00", "has no time zone"),
        ("22:00-06:00 Asia/Shangai", "did you mean asia/shanghai"),
        ("22:00-06:00 CST", "a time zone such as"),
        ("Mo 22:00-06:00 UTC", "a day of the week"),
        ("25:00-06:00 UTC", "two different times"),
        ("at night", "a window such as"),
        (";", "a window such as"),
    ],
)
def test_a_wrong_window_is_named(text, advice):
    with pytest.raises(InputError, match=f"npu_window: .*{advice}"):
        settings_of(npu_window=text)


@pytest.mark.parametrize(("value", "seconds"), [(0, 0), (600, 600), ("90m", 5400), ("1D 12h", 129600), ("", None)])
def test_a_wait_is_seconds_or_has_units(value, seconds):
    assert settings_of(npu_rollout_wait=value).fleet.rollout_wait == seconds


@pytest.mark.parametrize("text", ["-1", "1.5h", "3 weeks", "400d", "30m 1h"])
def test_a_wrong_length_of_time_is_refused(text):
    with pytest.raises(InputError):
        durations.parse(text)
