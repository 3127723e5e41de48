"""A recurring maintenance window, such as `Mon-Fri 22:00-06:00 Asia/Shanghai`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, available_timezones

from ..core.errors import InputError
from . import checks

DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
EXAMPLE = "Mon-Fri 22:00-06:00 Asia/Shanghai"
PERIOD = re.compile(r"([a-z ,-]*?) ?(\d\d?):([0-5]\d) ?- ?(\d\d?):([0-5]\d)(?: (\S+))?", re.IGNORECASE | re.ASCII)
MOST_CHARACTERS = 1000
# A period that began yesterday may still be open, and one that has just closed may open again only in a week.
DAYS_AROUND = range(-1, 16)


@dataclass(frozen=True)
class Period:
    # The days on which it opens, with Monday as 0.
    days: frozenset[int]
    # From that day's midnight. It may close on the next day.
    opens: timedelta
    closes: timedelta
    zone: tzinfo

    def occurrences(self, now: float) -> Iterator[tuple[float, float]]:
        today = datetime.combine(datetime.fromtimestamp(now, self.zone), time(), self.zone)
        for day in (today + timedelta(days=offset) for offset in DAYS_AROUND):
            if day.weekday() in self.days:
                yield (day + self.opens).timestamp(), (day + self.closes).timestamp()


@dataclass(frozen=True)
class Window:
    text: str
    periods: tuple[Period, ...]

    @classmethod
    def of(cls, text: str) -> Window:
        if len(text) > MOST_CHARACTERS:
            raise InputError(f"the text is longer than {MOST_CHARACTERS} characters")
        parts = [" ".join(part.split()) for part in re.split(r"[;\n]", text) if part.strip()]
        return cls("; ".join(parts), tuple(map(_period, parts or [text])))

    def __str__(self) -> str:
        return self.text

    def next_start(self, now: float, seconds: float) -> float | None:
        """The first time, from now on, at which work of that length ends inside the window. None if none is so long."""
        start = end = float("-inf")
        for opens, closes in sorted(span for period in self.periods for span in period.occurrences(now)):
            # Periods that touch count as one.
            start, end = start if opens <= end else opens, max(end, closes)
            if max(start, now) < end and max(start, now) + seconds <= end:
                return max(start, now)
        return None

    def describe_time(self, moment: float) -> str:
        return datetime.fromtimestamp(moment, self.periods[0].zone).strftime("%a %Y-%m-%d %H:%M %Z")


def _period(text: str) -> Period:
    if not (match := PERIOD.fullmatch(text)):
        raise InputError(f"{text!r} is not a window such as {EXAMPLE}")
    opens, closes = (timedelta(hours=int(match[group]), minutes=int(match[group + 1])) for group in (2, 4))
    day = timedelta(days=1)
    if opens >= day or closes > day or opens == closes:
        raise InputError(f"{text!r} needs two different times of day; a whole day is 00:00-24:00")
    if not match[6]:
        raise InputError(f"{text!r} has no time zone, and the controller's may not be yours; add one, as in {EXAMPLE}")
    return Period(_days(match[1].lower()), opens, closes if closes > opens else closes + day, _zone(match[6]))


def _days(text: str) -> frozenset[int]:
    if text in ("", "daily"):
        return frozenset(range(7))
    days = set[int]()
    for part in re.split("[ ,]+", re.sub(" ?- ?", "-", text).strip(" ,")):
        first, __, last = part.partition("-")
        days |= {(_day(first) + step) % 7 for step in range((_day(last or first) - _day(first)) % 7 + 1)}
    return frozenset(days)


def _day(text: str) -> int:
    for number, name in enumerate(DAYS):
        if len(text) >= 3 and name.startswith(text):
            return number
    raise InputError(f"{text!r} is not a day of the week, such as Mon")


def _zone(text: str) -> tzinfo:
    if offset := re.fullmatch(r"(?:UTC)?([+-])(0?\d|1[0-4])(?::([0-5]\d))?", text, re.IGNORECASE):
        return timezone(int(f"{offset[1]}1") * timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0)))
    if text.upper() in ("UTC", "Z"):
        return UTC
    # An abbreviation is ambiguous: CST is China's time, and Chicago's.
    names = {name.lower(): name for name in available_timezones() if "/" in name}
    return ZoneInfo(names[checks.choose(text, names, "a time zone such as Asia/Shanghai or +08:00")])
