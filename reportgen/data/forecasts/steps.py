"""Number the times of forecasts and of actual values by one step, and find the last step that each forecast knew."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from reportgen.data import limits
from reportgen.data.cells import as_header
from reportgen.data.forecasts.reading import Observations
from reportgen.data.tables.grid import LONGEST_HOLIDAY, MOST_HOLIDAYS
from reportgen.data.tables.table_frequency import Alignment, TableFrequency, infer_frequency
from reportgen.errors import InputError
from reportgen.records import Array

SAMPLED_ROWS = 20_000  # of whole series, which show the step


def count_steps(tables: list[Observations]) -> tuple[TableFrequency, list[Array]]:
    """The step, and for each table (rows,) the number of its times. The forecasts come first."""
    clocks = [table.clock for table in tables]
    if len({(clock.times.wall.dtype.kind, clock.times.offset is None) for clock in clocks}) > 1:
        raise InputError(
            "The times of the forecasts and of the actual values are of different kinds: dates and numbers, or with "
            "and without a zone. Write them alike, or give their --timezone."
        )
    firsts = np.cumsum([0, *(len(clock.moments) for clock in clocks)])
    wall = np.concatenate([clock.times.wall for clock in clocks])
    offsets = [clock.times.offset for clock in clocks if clock.times.offset is not None]
    # Every distinct time needs its number, but only those of one series show the step. The rest are series of one.
    places, groups = [], []
    for n, (table, first) in enumerate(zip(tables, firsts, strict=False)):
        series, codes = _sample(table)
        used = np.flatnonzero(np.bincount(table.clock.codes))
        places += [first + codes, first + used]
        groups += [series.astype("i8") * len(tables) + n, -1 - first - used]
    chosen = np.concatenate(places)
    times = wall[chosen], np.concatenate(offsets)[chosen] if offsets else None
    aligned = _aligned(*times, np.concatenate(groups))
    frequency, steps = _without_holidays(aligned.frequency, aligned.steps)
    numbers = np.zeros(len(wall), "i8")
    numbers[chosen] = steps
    return frequency, [numbers[first:][clock.codes] for clock, first in zip(clocks, firsts, strict=False)]


def _aligned(wall: Array, offset: Array | None, groups: Array) -> Alignment:
    """Where many forecasts are missing, no one series shows the step, but all of their times together do."""
    try:
        by_series = infer_frequency(wall, offset, groups)
    except InputError:
        return infer_frequency(wall, offset, np.zeros_like(groups))
    if by_series.moved:
        with suppress(InputError):
            return min(by_series, infer_frequency(wall, offset, np.zeros_like(groups)), key=lambda own: own.moved)
    return by_series


def _without_holidays(frequency: TableFrequency, steps: Array) -> tuple[TableFrequency, Array]:
    """A few working days in a row that no table has, for any series, are no steps."""
    if frequency.unit != "working day" or frequency.interval != 1:
        return frequency, steps
    present = np.unique(steps)
    absent = np.setdiff1d(np.arange(present[0], present[-1]), present)
    closed = absent[np.diff(present)[np.searchsorted(present, absent) - 1] <= LONGEST_HOLIDAY + 1]
    if len(closed) > MOST_HOLIDAYS * len(present):
        return frequency, steps
    # Steps are counted from 1970, and so backwards before it.
    skipped = np.searchsorted(closed, steps) - np.sum(closed < 0)
    return replace(frequency, holidays=frequency.times(closed).astype("M8[D]")), steps - skipped


def _sample(table: Observations) -> tuple[Array, Array]:
    """The series and time codes of the rows of some series."""
    series, clock = table.series.codes, table.clock
    rows = np.flatnonzero(series <= len(table.series.distinct) * SAMPLED_ROWS // len(series))
    # Of forecasts one step ahead, only the cutoff may show how long a step is.
    if clock.cutoffs is not None and as_header(table.layout.cutoff or "") == "cutoff":
        leads = clock.moments[clock.codes[rows]] - clock.moments[clock.cutoffs[rows]]
        if leads.min() == leads.max() and leads.min().astype("f8") > 0:
            pairs = -(2**40) - np.arange(len(rows))
            return np.tile(pairs, 2), np.append(clock.codes[rows], clock.cutoffs[rows])
    return series[rows], clock.codes[rows]


def last_known(forecasts: Observations, steps: Array, frequency: TableFrequency) -> Array | None:
    """(rows,) the step of the newest actual value that each forecast could use. None if the table does not say."""
    clock, made = forecasts.clock, forecasts.made
    if clock.cutoffs is not None:
        earliest = steps.min() - limits.HORIZON - 1
        moments = clock.moments if frequency.utc else clock.times.wall
        known = _latest_steps(moments, frequency, earliest, int(steps.max()))[clock.cutoffs]
    elif made is not None and forecasts.layout.lead:
        known = steps - made.astype("i8")
    elif made is not None:
        known = pd.Series(steps).groupby(made).transform("min").to_numpy() - 1
    else:
        return None
    # A hub's reference date is that of the first week forecast, whose value was not known.
    nearest = int((steps - known).min())
    return known if nearest >= 1 else known + nearest - 1


def _latest_steps(moments: Array, frequency: TableFrequency, low: int, high: int) -> Array:
    """The last step at or before each moment, by bisection."""
    lows, highs = np.full(len(moments), low), np.full(len(moments), high + limits.HORIZON)
    while (lows < highs).any():
        middles = (lows + highs + 1) // 2
        reached = frequency.times(middles) <= moments
        lows, highs = np.where(reached, middles, lows), np.maximum(np.where(reached, highs, middles - 1), lows)
    return lows
