"""The regular spacing of a table's times, and the calendar features that suit it."""

import numpy as np
import pandas as pd

from reportgen.errors import InputError
from reportgen.results.common import Array, record
from reportgen.results.steps import DAY, WEEK, YEAR, write_step

MIN_REGULAR = 0.5  # share of times that must fall exactly on the grid
EPOCH = np.datetime64(0, "D")


@record
class Clock:
    """Counts time in whole steps, called ticks."""

    unit: str  # "s", "M" for months, or "B" for working days
    step: int
    phase: int
    utc: bool

    def times(self, ticks: Array) -> Array:
        counts = ticks * self.step + self.phase
        return np.asarray(
            np.busday_offset(EPOCH, counts) if self.unit == "B" else counts.astype(f"M8[{self.unit}]"), "M8[s]"
        )

    @property
    def seconds(self) -> float:
        return self.step * {"s": 1, "M": YEAR / 12, "B": WEEK / 5}[self.unit]

    def label(self) -> str | None:
        """The config's `step`. Working days have no fixed length."""
        return None if self.unit == "B" else write_step(round(self.seconds), by_months=self.unit == "M")

    def season(self) -> int | None:
        period = DAY if self.seconds < DAY else WEEK if self.seconds < WEEK else YEAR
        return steps if (steps := round(period / self.seconds)) > 1 else None

    def cycles(self, wall: Array, trained_span: float) -> dict[str, Array]:
        """Each time's angle in every cycle that is longer than a step and that training sees twice."""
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
    seconds = wall.astype("i8")
    step = _usual_gap(seconds, series)
    unit, counts = "s", seconds
    # A day or a month is not a fixed number of seconds where clocks change, but an hour is.
    utc = offset is not None and step < DAY
    if utc:
        counts = seconds - offset
    elif any(28 * months <= step / DAY <= 31 * months for months in (1, 2, 3, 4, 6, 12)) and not _every_few_weeks(
        seconds, step
    ):
        # Local midnights saved in UTC fall an hour or two before the month in summer.
        unit, counts = "M", (wall + np.timedelta64(2 if np.ptp(seconds % DAY) else 0, "h")).astype("M8[M]").astype("i8")
        if np.ptp(counts) > 24 and set(counts % 12) == {0, 1, 2, 3}:
            raise InputError("Every year has only months 1 to 4. If these are quarters, write them like 2024Q1.")
    elif step == DAY and np.ptp(seconds) > 2 * WEEK and np.is_busday(days := wall.astype("M8[D]")).all():
        unit, counts = "B", np.busday_count(EPOCH, days)
    step = _usual_gap(counts, series)
    phase = int(pd.Series(counts % step).mode()[0])
    moved = int(np.sum(counts % step != phase))
    if moved > (1 - MIN_REGULAR) * len(counts):
        raise InputError("The table's times are not evenly spaced. Round or resample them to a regular interval.")
    return Clock(unit, step, phase, utc), (counts - phase + step // 2) // step, moved


def _every_few_weeks(seconds: Array, step: int) -> bool:
    return step % WEEK == 0 and not np.ptp(seconds % WEEK)


def _usual_gap(counts: Array, series: Array) -> int:
    order = np.lexsort((counts, series))
    gaps = np.diff(counts[order])[np.diff(series[order]) == 0]
    if not (gaps > 0).any():
        raise InputError("No series has two different times. Check the --time and --series columns.")
    return int(pd.Series(gaps[gaps > 0]).mode()[0])
