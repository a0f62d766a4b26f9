"""A test covers part of a year, and is held against the part of training that it may fairly resemble."""

import numpy as np

from reportgen.analyses.drift import Reference
from reportgen.backtest.backtest import Backtest
from reportgen.backtest.covariates import Covariates
from reportgen.data.frequency import DAY, WEEK, day_of_year, month_of
from reportgen.records import Array
from reportgen.stats.sampling import evenly

SAMPLED_WINDOWS = 2048
STRETCHES = 48
FEWEST_WINDOWS = 8  # of a part of training that the test is held against
SAME_SEASON_DAYS = 3
COVERED = 0.9  # share of the audited windows whose time of year training has seen
SEASONS = 4
CALENDAR_R2 = 0.98

Parts = list[tuple[Reference, Array]]


def comparable_parts(test: Backtest, train: Backtest) -> tuple[Parts, bool]:
    """Samples of training windows, and whether training is known to hold the test's season."""
    parts: Parts = []
    now, then, season_seen = test.timeline.starts, train.timeline.starts, True
    if now is not None and then is not None and test.timeline.dated == train.timeline.dated:
        places, length = then.astype("f8"), float(np.ptp(now.astype("f8")))
        if test.timeline.dated:
            season_seen = bool(_days_near(then)[day_of_year(now)].mean() >= COVERED)
            if season_seen:
                parts.append(("same-season", np.flatnonzero(_days_near(now)[day_of_year(then)])))
                if length >= 4 * WEEK:  # a shorter test may also lack some days of the week or the month
                    return _sampled(parts), True
            length = max(length, min(DAY, test.timeline.step_length or 0))
    else:
        places, tested = (split.timeline.elapsed(split.lookback + split.horizon) for split in (train, test))
        length = float(np.quantile(tested, 0.99))
    if length < np.ptp(places):
        for start in np.linspace(places.min(), places.max() - length, STRETCHES):
            first = places[places >= start].min()
            parts.append(("closest-stretch", np.flatnonzero((first <= places) & (places <= first + length))))
    return _sampled(parts), season_seen


def _days_near(times: Array) -> Array:
    """A mask over the days of the year."""
    apart = np.abs(np.subtract.outer(np.unique(day_of_year(times)), np.arange(366)))
    return np.asarray((np.minimum(apart, 365 - apart) <= SAME_SEASON_DAYS).any(axis=0))


def _sampled(parts: Parts) -> Parts:
    return [(kind, rows[evenly(len(rows), 256)]) for kind, rows in parts if len(rows) >= FEWEST_WINDOWS]


def follows_the_calendar(name: str, *splits: Covariates) -> bool:
    """Whether the date alone gives the input: anything by month, a count of days, a sine of the year, or a season."""
    times, values = [], []
    for split in splits:
        rows = evenly(len(split.windows), SAMPLED_WINDOWS)
        values.append(split.own_steps(name)[rows, 0 if split.stream(name) == "future" else -1])
        times.append(np.asarray(split.windows.time)[rows])
    time, wanted = np.concatenate(times), np.concatenate(values).astype("f8")
    in_time = wanted[np.argsort(time, kind="stable")]
    if np.count_nonzero(np.diff(in_time)) <= SEASONS and len(np.unique(wanted)) <= SEASONS:
        return True
    day, month = day_of_year(time), month_of(time)
    waves = [wave(2 * np.pi * phase) for phase in (day / 365.25, month / 12) for wave in (np.sin, np.cos)]
    basis = np.column_stack([np.eye(12)[month], day, *waves])
    residuals = wanted - basis @ np.linalg.lstsq(basis, wanted)[0]
    return bool(residuals.var() <= (1 - CALENDAR_R2) * wanted.var())
