"""Simulated errors whose true means are known, on which each kind of interval that decides a check is tried."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import stats

from reportgen.analyses.failures.slices import Slicer, Slicing
from reportgen.backtest.backtest import Backtest, Forecast
from reportgen.backtest.timeline import arrange
from reportgen.comparison.pairing import paired_mean
from tests.sound import remembering

MEAN_SIZE = np.sqrt(2 / np.pi)  # of a standard normal value
LEVEL = 10
# Series, forecast dates, horizon, the errors' autocorrelation, and the share of their variance that series share.
DESIGNS = {
    "independent": (1, 200, 1, 0, 0),
    "overlapping": (1, 120, 12, 0.5, 0),
    "slow": (1, 1000, 6, 0.98, 0),
    "slow and short": (1, 400, 1, 0.98, 0),
    "short panel": (50, 16, 3, 0, 0.9),
    "slow panel": (12, 400, 7, 0.98, 0.5),
}


def trial(design, rng):
    """Whether each kind of interval held its true value. For slices, the share that did."""
    series, dates, horizon, memory, shared = DESIGNS[design]

    def errors():
        common, *own = (remembering(rng, dates + horizon - 1, memory) for _ in range(series + 1))
        values = np.sqrt(shared) * common + np.sqrt(1 - shared) * np.array(own)
        return sliding_window_view(values, horizon, axis=1).reshape(-1, horizon)

    ours, theirs, days = errors(), errors(), np.tile(np.arange(dates), series)
    timeline = arrange(
        len(ours), horizon, names=np.arange(series).repeat(dates).astype(str), starts=days, step_length=1
    )
    actual = LEVEL - ours
    backtest = Backtest(timeline, horizon, actual, (Forecast("ours", np.full(ours.shape, LEVEL)),))
    blocks, difference = backtest.blocks, np.abs(ours) - np.abs(theirs)
    by_date = np.bincount(days, difference.mean(axis=1)) / series
    held = {
        "error": blocks.mean(np.abs(ours)).covers(MEAN_SIZE),
        "difference": blocks.mean(difference).covers(0),
        "squared difference": blocks.mean(ours**2 - theirs**2).covers(0),
        "total": blocks.ratio(ours, actual).covers(0),
        "coverage": blocks.share(1.0 * (np.abs(ours) < stats.norm.ppf(0.9))).covers(0.8),
        "two audits": paired_mean(by_date, np.ones(dates), blocks.count)[0].covers(0),
    }
    slicer, steps = Slicer(backtest, 2 * theirs, fewest_windows=1), days[:, None] + np.arange(horizon)
    slicings = [
        Slicing("weekday", "weekday", steps % 7, "MTWTFSS"),
        Slicing("month", "month", steps // 30 % 12, "JFMAMJJASOND"),
        Slicing("since", "period", (days >= 0.75 * dates).astype(int)[:, None], (None, "late")),
        *([Slicing("series", "series", backtest.series.codes[:, None], backtest.series_names())] * (series > 1)),
    ]
    for slicing in slicings:
        tested = [found for found in slicer.slices(slicing) if found.p_worse is not None]
        held[f"{slicing.by}: error"] = np.mean([found.p_worse > 0.05 for found in tested] or [1])
        held[f"{slicing.by}: bias"] = np.mean([found.p_bias > 0.05 for found in tested] or [1])
    del held["period: bias"]  # which no check uses
    return held


def coverage(design, trials):
    rng = np.random.default_rng(0)
    held = [trial(design, rng) for _ in range(trials)]
    return {kind: float(np.mean([own[kind] for own in held])) for kind in held[0]}
