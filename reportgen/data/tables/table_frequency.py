"""Infer the frequency of a table's times, and number each row by its step."""

from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from reportgen.data.frequency import DAY, MONTH, WEEK, YEAR, Frequency, season_length, weekday_of
from reportgen.errors import InputError
from reportgen.records import Array, record

Unit = Literal["second", "month", "working day", "number"]

MIN_REGULAR = 0.5  # share of times that must fall on a step
NEAR = 0.05  # of a step: how far a rounded number may lie from one, and still be on it
EPOCH = np.datetime64(0, "D")


@record
class TableFrequency:
    """Step n lies `n * interval + phase` units after the epoch.

    Unlike the config's `Frequency`, it can also count working days and plain numbers.
    """

    unit: Unit
    interval: float
    phase: float
    utc: bool = False  # whether the steps are even in UTC, and not in local time
    weekmask: tuple[bool, ...] = ()  # the working days, Monday to Sunday
    origin: np.datetime64 | None = None  # if the numbers are seconds since then
    holidays: Array | tuple[()] = ()  # dates that are no working days either

    def times(self, steps: Array) -> Array:
        counts = steps * self.interval + self.phase
        if self.unit == "number":
            return np.round(counts, 9 - int(np.log10(self.interval)))
        if self.unit == "working day":
            return np.busday_offset(EPOCH, counts, "forward", self.weekmask, self.holidays).astype("M8[s]")
        return counts.astype("M8[M]" if self.unit == "month" else "M8[s]").astype("M8[s]")

    @property
    def seconds(self) -> float:
        """The mean length of a step, or 0 for plain numbers."""
        if self.unit == "working day":
            return self.interval * WEEK / sum(self.weekmask)
        return self.interval * {"second": 1, "month": MONTH, "number": 0}[self.unit]

    def label(self) -> str | None:
        """Return the config's `step`, which working days and plain numbers do not have."""
        return str(Frequency.from_seconds(round(self.seconds))) if self.unit in ("second", "month") else None

    def season(self) -> int | None:
        return season_length(self.seconds) if self.seconds else None

    def cycles(self, wall: Array, trained_seconds: float) -> dict[str, Array]:
        """Return each time's angle in every calendar cycle that is longer than a step and that training sees twice."""
        if self.unit == "number":
            return {}
        seconds = wall.astype("M8[s]").astype(float)
        cycles = {
            "time of day": (seconds, DAY),
            "day of week": (seconds // DAY * DAY, WEEK),
            "time of year": (seconds, YEAR),
        }
        return {
            name: 2 * np.pi * (elapsed % period) / period
            for name, (elapsed, period) in cycles.items()
            if 2 * self.seconds <= period <= trained_seconds / 2
        }


class Alignment(NamedTuple):
    frequency: TableFrequency
    steps: Array  # of each row
    moved: int  # rows that lay between two steps, and took the nearer


def infer_frequency(wall: Array, offset: Array | None, series: Array) -> Alignment:
    aligned = _align_dates(wall, offset, series) if wall.dtype.kind == "M" else _align_numbers(wall, series)
    if aligned.moved > (1 - MIN_REGULAR) * len(wall):
        raise InputError(
            "The table's times are not evenly spaced. Resample them to a regular interval, taking the sum if "
            "they are transactions."
        )
    return aligned


def _splits_seconds(micros: Array, series: Array) -> bool:
    """Tell whether the step is no whole number of seconds, which the audit's dates cannot hold."""
    seconds = np.quantile(_gaps(micros, series), 0.5, method="lower") / 1e6
    return bool(seconds < 10 and abs(seconds - round(seconds)) > NEAR * min(seconds, 1))


def _align_numbers(numbers: Array, series: Array, origin: np.datetime64 | None = None) -> Alignment:
    def align(interval: float) -> Alignment:
        places = (numbers - numbers.min()) / interval
        shift = float(np.median(places - np.round(places)))
        steps = np.round(places - shift)
        frequency = TableFrequency("number", interval, float(numbers.min() + shift * interval), origin=origin)
        return Alignment(frequency, steps.astype("i8"), int(np.sum(np.abs(places - shift - steps) > NEAR)))

    gaps = _gaps(numbers, series)
    usual = float(np.quantile(gaps, 0.5, method="lower"))
    if np.ptp(numbers) > 2**50 * usual:
        raise InputError(f"The table's times reach from {numbers.min():g} to {numbers.max():g}. Correct the stray one.")
    # A step of a third is written 0.333 or 0.334, and either would drift from the times.
    mean = float(gaps[np.abs(gaps - usual) <= usual / 4].mean())
    return min(align(float(f"{usual:.9g}")), align(mean), key=lambda aligned: aligned.moved)


def _align_dates(wall: Array, offset: Array | None, series: Array) -> Alignment:
    micros = wall.astype("M8[us]").astype("i8")
    if _splits_seconds(micros, series):
        if offset is not None:
            micros -= 10**6 * offset
        return _align_numbers((micros - micros.min()) / 1e6, series, micros.min().astype("M8[us]"))
    # Stray fractions are rounded away. One that all share, as the ends of periods do, must not carry them over.
    seconds = (micros + (500_000 if np.ptp(micros % 10**6) else 0)) // 10**6
    wall = seconds.astype("M8[s]")
    gap = _usual_gap(seconds, series)
    monthly = any(28 * months <= gap / DAY <= 31 * months for months in (1, 2, 3, 4, 6, 12))
    if monthly and not _keeps_its_length(seconds, series, gap):
        # Local midnights saved in UTC fall an hour or two before the month in summer.
        months = (wall + np.timedelta64(2 if np.ptp(seconds % DAY) else 0, "h")).astype("M8[M]").astype("i8")
        if np.ptp(months) > 24 and set(months % 12) == {0, 1, 2, 3}:
            raise InputError("Every year has only months 1 to 4. If these are quarters, write them like 2024Q1.")
        return _align("month", months, series)
    if gap == DAY and np.ptp(seconds) > 2 * WEEK:
        weekmask = tuple(np.isin(range(7), weekday_of(wall)).tolist())
        if not all(weekmask):
            first = np.busday_offset(EPOCH, 0, "forward", weekmask)
            days = np.busday_count(first, wall.astype("M8[D]"), weekmask)
            return _align("working day", days, series, weekmask=weekmask)
    local = _align("second", seconds, series)
    if offset is None:
        return local
    # Where clocks change, hours are even in UTC, and days or shifts in local time.
    utc = _align("second", seconds - offset, series, utc=True)
    return utc if utc.moved < local.moved or (utc.moved == local.moved and gap < DAY) else local


def _keeps_its_length(seconds: Array, series: Array, gap: int) -> bool:
    """Tell a step of so many days, such as 28 or 30, from one of months. That keeps its place in the month instead."""
    dates = pd.DatetimeIndex(seconds.astype("M8[s]"))
    even = np.mean(np.round(_gaps(seconds, series) / DAY) % round(gap / DAY) == 0) > 0.9
    return bool(even and dates.day.nunique() > 1 and not dates.is_month_end.all())


def _align(
    unit: Unit, counts: Array, series: Array, *, utc: bool = False, weekmask: tuple[bool, ...] = ()
) -> Alignment:
    interval = _usual_gap(counts, series)
    phase = int(pd.Series(counts % interval).mode()[0])
    steps = (counts - phase + interval // 2) // interval
    moved = int(np.sum(counts % interval != phase))
    return Alignment(TableFrequency(unit, interval, phase, utc, weekmask), steps, moved)


def _usual_gap(counts: Array, series: Array) -> int:
    return int(pd.Series(_gaps(counts, series)).mode()[0])


def _gaps(times: Array, series: Array) -> Array:
    """Return the gaps between the successive distinct times of each series."""
    order = np.lexsort((times, series))
    gaps = np.diff(times[order])[np.diff(series[order]) == 0]
    if not (gaps > 0).any():
        raise InputError("No series has two different times. Check the --time and --series columns.")
    return gaps[gaps > 0]
