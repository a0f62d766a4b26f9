"""The regular spacing of a table's times, and the calendar features that suit it."""

from typing import Literal

import numpy as np
import pandas as pd

from reportgen.errors import InputError
from reportgen.results.common import Array, record
from reportgen.results.steps import DAY, WEEK, YEAR, calendar_season, write_step

MIN_REGULAR = 0.5  # share of times that must fall on the grid
NEAR = 0.05  # of a step: how far a rounded number may lie from the grid, and still be on it
EPOCH = np.datetime64(0, "D")


@record
class Clock:
    """Counts time in whole steps, called ticks."""

    unit: Literal["second", "month", "working day", "number"]
    step: float
    phase: float
    utc: bool = False
    open_days: tuple[bool, ...] = ()  # Monday to Sunday, for working days
    origin: np.datetime64 | None = None  # if the numbers are seconds since then

    def times(self, ticks: Array) -> Array:
        counts = ticks * self.step + self.phase
        if self.unit == "number":
            return np.round(counts, 9 - int(np.log10(self.step)))
        if self.unit == "working day":
            return np.busday_offset(EPOCH, counts, "forward", self.open_days).astype("M8[s]")
        return counts.astype("M8[M]" if self.unit == "month" else "M8[s]").astype("M8[s]")

    @property
    def seconds(self) -> float:
        """The mean length of a step; 0 if it has none on the calendar."""
        if self.unit == "working day":
            return self.step * WEEK / sum(self.open_days)
        return self.step * {"second": 1, "month": YEAR / 12, "number": 0}[self.unit]

    def label(self) -> str | None:
        """The config's `step`. Working days have no fixed length."""
        if self.unit in ("working day", "number"):
            return None
        return write_step(round(self.seconds), by_months=self.unit == "month")

    def season(self) -> int | None:
        return calendar_season(self.seconds) if self.seconds else None

    def cycles(self, wall: Array, trained_span: float) -> dict[str, Array]:
        """Each time's angle in every cycle that is longer than a step and that training sees twice."""
        if self.unit == "number":
            return {}
        seconds = wall.astype("M8[s]").astype(float)
        periods = {"time of day": DAY, "day of week": WEEK, "time of year": YEAR}
        whole = {"day of week": seconds // DAY * DAY}
        return {
            name: 2 * np.pi * (whole.get(name, seconds) % period) / period
            for name, period in periods.items()
            if 2 * self.seconds <= period <= trained_span / 2
        }


def find_clock(wall: Array, offset: Array | None, series: Array) -> tuple[Clock, Array, int]:
    """The clock, each row's tick, and how many rows had to be moved to the nearest one."""
    if wall.dtype.kind != "M":
        clock, ticks, moved = _numbered(wall, series)
    elif _splits_seconds(micros := wall.astype("M8[us]").astype("i8"), series):
        micros = micros - (0 if offset is None else 10**6 * offset)
        clock, ticks, moved = _numbered((micros - micros.min()) / 1e6, series, micros.min().astype("M8[us]"))
    else:
        clock, ticks, moved = _dated(((micros + 500_000) // 10**6).astype("M8[s]"), offset, series)
    if moved > (1 - MIN_REGULAR) * len(ticks):
        raise InputError("The table's times are not evenly spaced. Round or resample them to a regular interval.")
    return clock, ticks, moved


def _splits_seconds(micros: Array, series: Array) -> bool:
    """Whether the step is no whole number of seconds, which the audit's dates cannot hold."""
    seconds = np.quantile(_gaps(micros, series), 0.5, method="lower") / 1e6
    return bool(seconds < 10 and abs(seconds - round(seconds)) > NEAR * min(seconds, 1))


def _numbered(numbers: Array, series: Array, origin: np.datetime64 | None = None) -> tuple[Clock, Array, int]:
    def laid_out(step: float) -> tuple[Clock, Array, int]:
        places = (numbers - numbers.min()) / step
        shift = float(np.median(places - np.round(places)))
        ticks = np.round(places - shift)
        clock = Clock("number", step, float(numbers.min() + shift * step), origin=origin)
        return clock, ticks.astype("i8"), int(np.sum(np.abs(places - shift - ticks) > NEAR))

    gaps = _gaps(numbers, series)
    usual = float(np.quantile(gaps, 0.5, method="lower"))
    if np.ptp(numbers) > 2**50 * usual:
        raise InputError(f"The table's times reach from {numbers.min():g} to {numbers.max():g}. Correct the stray one.")
    # A step of a third is written 0.333 or 0.334, and either would drift from the times.
    mean = float(gaps[np.abs(gaps - usual) <= usual / 4].mean())
    return min(laid_out(float(f"{usual:.9g}")), laid_out(mean), key=lambda found: found[2])


def _dated(wall: Array, offset: Array | None, series: Array) -> tuple[Clock, Array, int]:
    seconds, days = wall.astype("i8"), wall.astype("M8[D]")
    step = _usual_gap(seconds, series)
    monthly = any(28 * months <= step / DAY <= 31 * months for months in (1, 2, 3, 4, 6, 12))
    if monthly and not (step % WEEK == 0 and not np.ptp(seconds % WEEK)):
        # Local midnights saved in UTC fall an hour or two before the month in summer.
        months = (wall + np.timedelta64(2 if np.ptp(seconds % DAY) else 0, "h")).astype("M8[M]").astype("i8")
        if np.ptp(months) > 24 and set(months % 12) == {0, 1, 2, 3}:
            raise InputError("Every year has only months 1 to 4. If these are quarters, write them like 2024Q1.")
        return _counted("month", months, series)
    if step == DAY and np.ptp(seconds) > 2 * WEEK:
        open_days = tuple(np.isin(range(7), pd.DatetimeIndex(days).day_of_week).tolist())
        if not all(open_days):
            first = np.busday_offset(EPOCH, 0, "forward", open_days)
            return _counted("working day", np.busday_count(first, days, open_days), series, open_days=open_days)
    local = _counted("second", seconds, series)
    if offset is None:
        return local
    # Where clocks change, hours are even in UTC, and days or shifts on the local clock.
    utc = _counted("second", seconds - offset, series, utc=True)
    return utc if utc[2] < local[2] or (utc[2] == local[2] and step < DAY) else local


def _counted(
    unit: Literal["second", "month", "working day"],
    counts: Array,
    series: Array,
    *,
    utc: bool = False,
    open_days: tuple[bool, ...] = (),
) -> tuple[Clock, Array, int]:
    step = _usual_gap(counts, series)
    phase = int(pd.Series(counts % step).mode()[0])
    ticks = (counts - phase + step // 2) // step
    return Clock(unit, step, phase, utc, open_days), ticks, int(np.sum(counts % step != phase))


def _usual_gap(counts: Array, series: Array) -> int:
    return int(pd.Series(_gaps(counts, series)).mode()[0])


def _gaps(times: Array, series: Array) -> Array:
    """Between the different times of each series."""
    order = np.lexsort((times, series))
    gaps = np.diff(times[order])[np.diff(series[order]) == 0]
    if not (gaps > 0).any():
        raise InputError("No series has two different times. Check the --time and --series columns.")
    return gaps[gaps > 0]
