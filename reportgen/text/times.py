"""Moments and durations as a reader says them, whatever the locale."""

import re
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np

from reportgen.data.frequency import DAY, MONTHS, UNITS, WEEKDAYS, Frequency

COARSER = {"s": "min", "min": "h"}
TOO_MANY = 180  # seconds or minutes, from which the coarser unit reads better


def read_moment(text: str | None) -> datetime | None:
    """The moment of a window's time as the results hold it. None if that is a plain number."""
    return datetime.fromisoformat(text) if text and re.match(r"\d{4}-", text) else None


def from_seconds(seconds: float) -> datetime:
    return datetime(1970, 1, 1) + timedelta(seconds=float(seconds))


def later(start: datetime, frequency: Frequency, steps: int, zone: str | None) -> datetime:
    """Both are on the clock of `zone`, which may change in between."""
    if zone:
        start = start.replace(tzinfo=ZoneInfo(zone)).astimezone(UTC).replace(tzinfo=None)
    return from_seconds(frequency.advance(np.array([start], "M8[s]"), steps, zone).astype("i8")[0])


def spoken(moment: datetime, frequency: Frequency | None, *, short: bool = False) -> str:
    """Such as "Thursday 22 November 2012, 08:00", or "Thu 22 Nov, 08:00". No finer than the step."""
    weekday, month = (name[: 3 if short else None] for name in (WEEKDAYS[moment.weekday()], MONTHS[moment.month - 1]))
    if frequency and frequency.by_months:
        return str(moment.year) if frequency.unit == "y" else f"{month} {moment.year}"
    timed = frequency.seconds < DAY if frequency else moment.time() != datetime.min.time()
    day = f"{weekday} {moment.day} {month}" + ("" if short and timed else f" {moment.year}")
    return f"{day}, {moment:%H:%M:%S}".removesuffix(":00") if timed else day


def day(moment: datetime) -> str:
    return f"{moment.day} {MONTHS[moment.month - 1]} {moment.year}"


def time_unit(frequency: Frequency | None, longest: int) -> tuple[float, str]:
    """How many of which unit one step lasts, in a unit that suits `longest` steps."""
    if frequency is None:
        return 1, "step"
    if frequency.unit in COARSER and frequency.count * longest >= TOO_MANY:
        return frequency.count / 60, UNITS[COARSER[frequency.unit]].word
    return frequency.count, UNITS[frequency.unit].word


def duration(frequency: Frequency | None, steps: int, until: int | None = None) -> str:
    size, unit = time_unit(frequency, until or steps)
    ends = [f"{round(float(n) * size, 2):,.10g}" for n in dict.fromkeys((steps, until or steps))]
    return f"{'–'.join(ends)} {unit}{'' if ends == ['1'] else 's'}"
