"""The time between two steps, and the calendar. All date arithmetic is here, and pandas does it."""

import re
import zoneinfo
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from reportgen.errors import InputError, listed
from reportgen.records import Array

if TYPE_CHECKING:
    import pandas as pd

HOUR, DAY, WEEK, YEAR = 3600, 86_400, 604_800, 31_556_952  # seconds; the Gregorian year's mean length
MONTH = YEAR // 12
LONGEST_STEP = 1000 * YEAR
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)


class Unit(NamedTuple):
    word: str
    seconds: int
    abbreviations: tuple[str, ...] = ()  # besides its code


UNITS = {
    "s": Unit("second", 1, ("sec",)),
    "min": Unit("minute", 60),
    "h": Unit("hour", HOUR, ("hr",)),
    "d": Unit("day", DAY),
    "w": Unit("week", WEEK),
    "mo": Unit("month", MONTH),
    "y": Unit("year", YEAR),
}
CALENDAR_UNITS = ("mo", "y")  # these have no fixed length


@dataclass(frozen=True)
class Frequency:
    """The length of a step. Its text, such as "15min", is what a config and an archive hold."""

    count: int
    unit: str  # a key of UNITS

    @classmethod
    def parse(cls, text: str) -> Frequency:
        if found := re.fullmatch(r"([1-9]\d{0,5})?\s*([a-z]+)", text.strip().lower()):
            count, word = int(found[1] or 1), found[2]
            singular = word.removesuffix("s") if len(word) > 2 else word
            for code, unit in UNITS.items():
                if singular in (code, unit.word, *unit.abbreviations):
                    return cls(count, code)
        raise InputError(f"step is {text!r}. Write a count and one of {listed(UNITS, 7)}, such as '15min' or '1h'.")

    @classmethod
    def from_seconds(cls, seconds: int) -> Frequency:
        """In the largest unit that divides them."""
        code = next(code for code, unit in reversed(UNITS.items()) if seconds % unit.seconds == 0)
        return cls(seconds // UNITS[code].seconds, code)

    def __str__(self) -> str:
        return f"{self.count}{self.unit}"

    @property
    def seconds(self) -> int:
        """For months and years, their mean length."""
        return self.count * UNITS[self.unit].seconds

    @property
    def by_months(self) -> bool:
        return self.unit in CALENDAR_UNITS

    def offset(self, steps: int) -> pd.DateOffset:
        import pandas as pd  # slow to import

        seconds = steps * self.seconds
        return pd.DateOffset(months=seconds // MONTH) if self.by_months else pd.offsets.Second(seconds)

    def advance(self, times: Array, steps: int, zone: str | None = None) -> Array:
        """The times that many steps later, on the clock of `zone`. With a zone, `times` are UTC.

        Where clocks change, an hour is always 60 minutes, and a day runs to the same time on the next.
        """
        import pandas as pd

        def later(moments: Array) -> Array:
            return (pd.DatetimeIndex(moments) + self.offset(steps)).to_numpy("M8[s]")

        return local_times(later(times), zone) if self.seconds < DAY else later(local_times(times, zone))


def known_zone(name: str) -> str:
    """The zone's IANA name, whatever the letter case."""
    zones = {zone.casefold(): zone for zone in sorted(zoneinfo.available_timezones())}
    if (zone := zones.get(name.strip().casefold().replace(" ", "_"))) is None:
        raise InputError(f"the time zone {name[:60]!r} is unknown. Give an IANA name, such as 'Europe/Paris' or 'UTC'.")
    return zone


def local_times(times: Array, zone: str | None) -> Array:
    """From UTC to the clock of `zone`. Without a zone, or as plain numbers, they stay as they are."""
    if zone is None or times.dtype.kind != "M":
        return times
    import pandas as pd

    return pd.DatetimeIndex(times, tz="UTC").tz_convert(zone).tz_localize(None).to_numpy("M8[s]")


def season_length(step_seconds: float) -> int | None:
    """The steps in the calendar's next longer cycle: a day, a week or a year."""
    cycle = next((cycle for cycle in (DAY, WEEK) if step_seconds < cycle), YEAR)
    steps = round(cycle / step_seconds)
    return steps if steps > 1 else None


def hour_of(times: Array) -> Array:
    return times.astype("M8[h]").astype(int) % 24


def weekday_of(times: Array) -> Array:
    """Monday is 0."""
    return (times.astype("M8[D]") - np.datetime64("1970-01-05")).astype(int) % 7


def month_of(times: Array) -> Array:
    """January is 0."""
    return times.astype("M8[M]").astype(int) % 12


def day_of_year(times: Array) -> Array:
    """From 0."""
    return (times.astype("M8[D]") - times.astype("M8[Y]")).astype(int)
