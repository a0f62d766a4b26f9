"""What any forecaster knows at the cutoff: the target's past, the calendar and the flags."""

import numpy as np

from reportgen.analyses.accuracy.naive import long_seasons, season_ago
from reportgen.backtest.backtest import Backtest
from reportgen.backtest.covariates import Covariates
from reportgen.backtest.cycles import find_waves
from reportgen.data.frequency import DAY, WEEK, YEAR, hour_of, month_of, weekday_of
from reportgen.records import Array

RECENT = 8  # steps of the past that are each a control
MOST_FLAGS = 48
LONGEST_LAG = 9000  # steps: over a year of hours
TRACED = 96  # windows
SAME = 0.999  # correlation from which an input is an old value of the target


def calendar_inputs(covariates: Covariates) -> list[str]:
    """Flags, codes, and the sines and cosines of cycles."""
    waves = find_waves(covariates)
    return [name for name in covariates.columns if name in waves or covariates.levels(name) is not None]


def own_past(split: Backtest, rows: Array, step: int) -> Array:
    """(windows, controls) in real units: the last values, some means, and the same phase of earlier seasons."""
    known, gap = split.known, split.gap or 0
    past = split.history(rows) if split.history else known.around(rows, np.arange(-RECENT, 0))
    columns = [past[:, -RECENT:], *(past[:, -length:].mean(axis=1) for length in (split.season or 1, past.shape[1]))]
    for season in long_seasons(split).values():
        lags = season_ago(split, season)[step] - season * np.arange(3)
        columns.append(known.around(rows, np.array([*lags, lags[0] - step - 1]) - gap))
    return np.column_stack(columns)


def calendar(split: Backtest, rows: Array, step: int, flags: list[str]) -> Array:
    """(windows, controls): indicators for that step's time, and those inputs' values at it."""
    assert split.covariates
    columns = [np.empty((len(rows), 0))]
    for name in flags[:MOST_FLAGS]:
        values = split.covariates.at_each_step(name)[rows]
        columns.append(values[:, [min(step, values.shape[1] - 1)]])
    if split.times is not None:
        times, seconds = split.times[rows, min(step, split.times.shape[1] - 1)], split.step_seconds
        if seconds < DAY:
            columns.append(np.eye(48)[hour_of(times) + 24 * (weekday_of(times) > 4)])
        if seconds < WEEK:
            columns.append(np.eye(7)[weekday_of(times)])
        if seconds < YEAR / 2:
            columns.append(np.eye(12)[month_of(times)])
    return np.hstack(columns)


def repeats_old_target(split: Backtest, name: str) -> bool:
    """Whether a future input is, within each series, the target at a lag that every forecast step may know."""
    assert split.covariates
    if not split.covariates.is_known_ahead(name):
        return False
    order, series = split.timeline.order, split.series
    rows = order[series.codes[order] == series.sizes.argmax()][-TRACED:]
    first = split.horizon + (split.gap or 0)
    real = split.known.around(rows, -np.arange(first, first + LONGEST_LAG))
    # Changes are compared, as the levels of any two trends agree.
    changes = np.diff(split.covariates.own_steps(name)[rows, :1].astype("f8"), axis=0)
    for old in (real, split.covariates.scale.scaled(real, rows)):
        theirs = np.diff(old, axis=0)
        theirs = theirs[:, np.isfinite(theirs).mean(axis=0) >= 0.5]
        x, y = np.nan_to_num(theirs), np.where(np.isfinite(theirs), changes, 0)
        if ((x * y).sum(axis=0) > SAME * np.linalg.norm(x, axis=0) * np.linalg.norm(y, axis=0)).any():
            return True
    return False
