"""Moments as a reader says them, whatever the locale."""

import re
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from reportgen.results.steps import BY_MONTHS, DAY, MONTHS, WEEKDAYS, split_step, step_seconds


def read_moment(text: str | None) -> datetime | None:
    """Of a window's time as the results hold it. None if that is a plain number."""
    return datetime.fromisoformat(text) if text and re.match(r"\d{4}-", text) else None


def from_seconds(seconds: float) -> datetime:
    return datetime(1970, 1, 1) + timedelta(seconds=float(seconds))


def later(start: datetime, step: str, count: int, zone: str | None) -> datetime:
    """On a clock that may change in between."""
    if split_step(step)[1] in BY_MONTHS:
        year, month = divmod(12 * start.year + start.month - 1 + count * step_seconds(step) // step_seconds("1mo"), 12)
        return datetime(year, month + 1, 1)
    elapsed = timedelta(seconds=count * step_seconds(step))
    if zone is None or step_seconds(step) >= DAY:
        return start + elapsed
    return (
        (start.replace(tzinfo=ZoneInfo(zone)).astimezone(UTC) + elapsed).astimezone(ZoneInfo(zone)).replace(tzinfo=None)
    )


def spoken(moment: datetime, step: str | None, *, short: bool = False) -> str:
    """Such as "Thursday 22 November 2012, 08:00", or "Thu 22 Nov, 08:00". No finer than the step."""
    weekday, month = (name[: 3 if short else None] for name in (WEEKDAYS[moment.weekday()], MONTHS[moment.month - 1]))
    if step and split_step(step)[1] in BY_MONTHS:
        return str(moment.year) if split_step(step)[1] == "y" else f"{month} {moment.year}"
    timed = step_seconds(step) < DAY if step else moment.time() != datetime.min.time()
    day = f"{weekday} {moment.day} {month}" + ("" if short and timed else f" {moment.year}")
    return f"{day}, {moment:%H:%M:%S}".removesuffix(":00") if timed else day


def day(moment: datetime) -> str:
    return f"{moment.day} {MONTHS[moment.month - 1]} {moment.year}"
