"""Each correction is tried on a sample of the windows.

Forecasts are moved only within their own horizon. Across windows, any that knew the last value would seem late.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from reportgen.analyses.accuracy import NAIVE, Accuracy
from reportgen.analyses.alignment import Alignment, Correction, Kind
from reportgen.analyses.audit import Audit
from reportgen.backtest.backtest import Backtest
from reportgen.records import Array
from reportgen.stats.sampling import evenly
from reportgen.stats.summaries import gap_mean, group_means

SAMPLED_CELLS = 100_000
MOST_STEPS = 14  # which covers any time zone, in hours
FEWEST_WINDOWS = 10  # of a series, on average, to fit it a scale of its own
OTHER_SCALE = 1.4  # times: a smaller factor is a bias
NEARLY_ALL = 0.1  # of the error, that is left once an offset is taken off
CORRELATED = 0.2
NEAR_NAIVE = 1.5  # times the best naive forecast's error
TRANSFORMS: dict[Kind, tuple[np.ufunc | partial[Array], ...]] = {
    "logged": (np.exp, np.expm1, partial(np.power, 10.0)),
    "exponentiated": (np.log, np.log1p),
}


def compute(audit: Audit) -> Alignment:
    backtest, accuracy = audit.backtest, audit.need(Accuracy)
    assert backtest.actual is not None
    rows = _sampled_runs(backtest)
    forecast, actual = (
        np.where(np.isnan(backtest.errors[rows]), np.nan, values[rows]).reshape(len(rows), -1)
        for values in (backtest.forecast.point, backtest.actual)
    )
    trial = _Trial(forecast, actual)
    if not trial.error:
        return Alignment(())
    naive = min((own.mae.value for own in accuracy.baselines if own.name in NAIVE), default=np.inf)
    # Fitting a line mends any bad forecast into a constant, so what it leaves must be a fair forecast.
    fair = [
        own
        for own in trial.rescaled(backtest.series.codes[rows[:, 0]])
        if own.error_left * trial.error <= NEAR_NAIVE * naive
    ]
    best: dict[Kind, Correction] = {}
    for own in sorted([*trial.shifted(), *trial.transformed(), *fair], key=lambda own: own.error_left):
        best.setdefault(own.kind, own)
    return Alignment(tuple(best.values()))


def _sampled_runs(backtest: Backtest) -> Array:
    """(runs, windows). Without cutoffs a window is one forecast, so those of up to a horizon in a row make a run."""
    order, width = backtest.timeline.order, min((backtest.gap or 0) + 1, 2 * MOST_STEPS)
    runs = order[:, None]
    if not backtest.by_cutoff:
        longer = order[: len(order) // width * width].reshape(-1, width)
        whole = np.ptp(backtest.known.starts[longer], axis=1) == width - 1
        runs = longer[whole] if whole.sum() >= FEWEST_WINDOWS else runs
    return runs[evenly(len(runs), max(SAMPLED_CELLS // backtest.horizon // runs.shape[1], 512))]


class _Trial:
    def __init__(self, forecast: Array, actual: Array) -> None:
        self._forecast, self._actual = forecast, actual
        self._errors = np.abs(forecast - actual)
        self.error = float(np.nan_to_num(gap_mean(self._errors)))

    def _scored(self, kind: Kind, mended: Array) -> Iterator[Correction]:
        """On the forecasts that both have."""
        after = np.abs(mended - self._actual)
        before = np.where(np.isnan(after), np.nan, self._errors)
        helps_most = np.sum(after < before) >= np.sum(after > before)  # and not just a few wild values
        if np.nansum(before) and np.nanmax(after) < 1e100 and helps_most:
            yield Correction(kind, float(np.nansum(after) / np.nansum(before)))

    def shifted(self) -> Iterator[Correction]:
        horizon = self._forecast.shape[1]
        for steps in range(1, min(horizon // 2, MOST_STEPS) + 1):
            padded = np.pad(self._forecast, ((0, 0), (steps, steps)), constant_values=np.nan)
            for own in (*self._scored("late", padded[:, -horizon:]), *self._scored("early", padded[:, :horizon])):
                yield replace(own, steps=steps)

    def transformed(self) -> Iterator[Correction]:
        for kind, functions in TRANSFORMS.items():
            for function in functions:
                with np.errstate(all="ignore"):
                    mended = function(self._forecast)
                if np.array_equal(np.isfinite(mended), np.isfinite(self._forecast)) and self._follows(mended):
                    yield from self._scored(kind, mended)

    def _follows(self, mended: Array) -> bool:
        """A logarithm shrinks any forecast that is far too high, without bringing it to the actual values' level."""
        return bool(abs(gap_mean(mended - self._actual)) <= gap_mean(np.abs(self._actual)) / 2)

    def rescaled(self, series: Array) -> Iterator[Correction]:
        groupings: dict[Kind, Array] = {"scale": np.zeros_like(series)}
        if series.any() and len(series) >= FEWEST_WINDOWS * len(np.unique(series)):
            groupings["series-scale"] = series
        for kind, codes in groupings.items():
            levels = [group_means(codes, values)[codes, None] for values in (self._forecast, self._actual)]
            x, y = self._forecast - levels[0], self._actual - levels[1]
            xx, xy, yy = (group_means(codes, values)[codes, None] for values in (x * x, x * y, y * y))
            slope = np.divide(xy, xx, out=np.zeros_like(xy), where=xx > 0)
            correlation = np.divide(xy, np.sqrt(xx * yy), out=np.zeros_like(xy), where=xx * yy > 0)
            offset, factor = float(np.nanmedian(levels[1] - slope * levels[0])), float(np.nanmedian(slope))
            if np.nanmedian(correlation) < CORRELATED:
                continue
            lines = [(levels[1] + slope * x, offset, factor)]
            if kind == "scale" and (times := float(gap_mean(self._actual) / (gap_mean(self._forecast) or np.inf))) > 0:
                lines.insert(0, (times * self._forecast, 0.0, times))
            found = [
                replace(own, factor=factor, offset=offset)
                for mended, offset, factor in lines
                for own in self._scored(kind, mended)
                if own.error_left <= NEARLY_ALL or (kind == "scale" and not 1 / OTHER_SCALE < factor < OTHER_SCALE)
            ]
            # A plain factor is easier to trace than a line, and is given unless the line is much better.
            yield from [own for own in found if own.error_left <= 1.25 * found[-1].error_left][:1]
