"""Flags that were on regularly in training, and never are in a test that is long enough to expect them."""

from functools import cache

import numpy as np

from reportgen.analyses.analysis import Absent
from reportgen.analyses.consistency import Fault
from reportgen.analyses.consistency.steps import shared_rows
from reportgen.backtest.backtest import Backtest
from reportgen.backtest.timeline import step_keys
from reportgen.data.frequency import WEEK, YEAR
from reportgen.records import Array

COVERED = 0.9  # of the test's length, that must lie within training when it is moved there
FEWEST_SPELLS = 5  # of being on, in all of training
SEVERAL_YEARS = 3  # in which one long spell a year is a season, and no passing event
STRETCHES = 16


def stopped_flags(backtest: Backtest) -> list[Fault] | Absent:
    ours, training = backtest.covariates, backtest.training
    if ours is None:
        return Absent("no-inputs")
    if training is None or (theirs := training.covariates) is None:
        return Absent("no-train")
    timeline, step = backtest.timeline, backtest.timeline.step_length or backtest.timeline.spacing
    if not step or training.timeline.starts is None or timeline.dated != training.timeline.dated:
        return Absent("no-dates")
    if not len(rows := shared_rows(training, backtest)):
        return Absent("no-shared-series")
    tested, trained = step_keys([timeline, training.timeline], step, by_series=False)
    seconds, faults = step if timeline.dated else None, []

    @cache
    def times(steps: int) -> tuple[Array, Array]:
        """The distinct times of training and of the test, for an input that has that many steps."""
        training_times, test_times = (np.unique(own)[:, None] + np.arange(steps) for own in (trained[rows], tested))
        return np.unique(training_times), np.unique(test_times)

    for name in (*ours.windows.names["future"], *ours.windows.names["dynamic"]):
        values = ours.at_each_step(name)
        if name == ours.lag_feature or np.less(*_ends(values[:256])):  # which settles most without reading all
            continue
        highest = _ends(values)[1]
        earlier = np.ascontiguousarray(theirs.at_each_step(name))  # it is read several times
        off, on = _ends(earlier)
        if off == on or highest > off or ((off < earlier) & (earlier < on)).any():
            continue
        steps = values.shape[1] if timeline.step_length else 1
        windows, places = np.nonzero(earlier[rows, :steps] == on)
        if expected := _expected(*times(steps), np.unique(trained[rows[windows]] + places), seconds):
            faults.append(Fault(name, expected, len(backtest)))
    return faults


def _ends(values: Array) -> tuple[float, float]:
    flat = values.ravel()
    return np.fmin.reduce(flat), np.fmax.reduce(flat)


def _expected(trained: Array, tested: Array, on: Array, seconds: float | None) -> float:
    """How often the flag came on in stretches of training that are like the test. Times are counts of steps."""
    is_on = np.isin(trained, on)
    onsets = trained[is_on & ~np.append(False, is_on[:-1])]
    if not len(onsets):
        return 0
    if seconds and (years := _same_dates(trained, tested, seconds)):
        if len(years) >= SEVERAL_YEARS:  # a long spell then counts once a week
            return float(min(len(np.unique(on[np.isin(on, times)] * seconds // WEEK)) for times in years))
        return float(min(np.isin(onsets, times).sum() for times in years)) if len(onsets) >= FEWEST_SPELLS else 0
    if len(onsets) < FEWEST_SPELLS:
        return 0
    # Training lacks this time of year. The flag's season may have ended, unless it was on right up to the test.
    longest_pause = np.diff(on).max()
    if max(on[0] - trained[0], tested[0] - on[-1]) > 2 * longest_pause or np.ptp(tested) < 2 * longest_pause:
        return 0
    tested = tested[tested - tested[0] <= np.ptp(trained) / 2]
    week = max(round(WEEK / seconds), 1) if seconds else 1  # moves are by whole weeks, which keeps the weekdays
    moves = np.linspace(tested[-1] - trained[-1], tested[0] - trained[0], STRETCHES) // week * week
    return float(np.median([np.isin(onsets, tested - move).sum() for move in moves.astype(int)]))


def _same_dates(trained: Array, tested: Array, seconds: float) -> list[Array]:
    """The test's first year, moved to each year that training covers, with its weekdays kept."""
    tested, unit = tested[(tested - tested[0]) * seconds < YEAR], max(WEEK, seconds)
    years = np.arange(1, (tested[-1] - trained[0]) * seconds // YEAR + 1)
    moved = (tested - round(round(year * YEAR / unit) * unit / seconds) for year in years)
    return [times for times in moved if np.mean((trained[0] <= times) & (times <= trained[-1])) >= COVERED]
