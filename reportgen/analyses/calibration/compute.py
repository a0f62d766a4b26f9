import numpy as np
from scipy import stats

from reportgen.analyses.audit import Audit
from reportgen.analyses.calibration import Calibration, Coverage, CoverageOverTime, Interval, Sharpness
from reportgen.analyses.calibration.score import interval_score
from reportgen.analyses.calibration.slices import worst_slice
from reportgen.backtest.backtest import Backtest
from reportgen.records import Array
from reportgen.stats.jackknife import Blocks
from reportgen.stats.summaries import gap_mean, group_means

HAIR = 0.01  # of the mean distance between a quantile and the actual value, in that series
USUAL = 0.8  # the interval nearest to this is followed over time
MOST_RUNS, WINDOWS_A_RUN = 40, 20


def compute(audit: Audit) -> Calibration:
    return Calibration(_coverage(audit), _sharpness(audit.backtest), interval_score(audit))


def _sharpness(backtest: Backtest) -> Sharpness:
    forecast, actual = backtest.forecast, backtest.actual
    pinball = None if actual is None else float(gap_mean(forecast.interval_score(actual))) / 2
    if (outer := forecast.outer_quantiles()) is None:
        return Sharpness(None, None, pinball)
    width = outer[1] - outer[0]
    narrow, wide = np.nanquantile(gap_mean(width, axis=1), [0.1, 0.9]).tolist()
    return Sharpness(gap_mean(width, axis=0), (narrow, wide), pinball)


def _coverage(audit: Audit) -> Coverage | None:
    backtest = audit.backtest
    levels, quantiles, actual = backtest.forecast.levels, backtest.forecast.quantiles, backtest.actual
    if quantiles is None or actual is None:
        return None
    # A trained quantile of counts lands a hair off the count, and neighbouring ones a hair out of order.
    hair = HAIR * backtest.series.means(np.abs(quantiles - actual[:, :, None]))[:, None]
    firsts = actual[:, np.isnan(actual).mean(axis=0).argmin()]
    counts = 2 * len(np.unique(firsts)) <= np.sum(~np.isnan(firsts))
    tie = hair if counts else np.zeros(1)
    below = [_covered(actual, -np.inf, quantiles[:, :, n], level, tie) for n, level in enumerate(levels)]

    order = np.argsort(levels)
    covered: dict[tuple[float | None, float], Array] = {
        (levels[a], levels[b]): _covered(actual, quantiles[:, :, a], quantiles[:, :, b], levels[b] - levels[a], tie)
        for a, b in zip(order[: len(order) // 2], order[::-1], strict=False)
    } or {(None, levels[0]): below[0]}
    intervals = tuple(_interval(low, high, inside, backtest.blocks) for (low, high), inside in covered.items())
    crossed = (np.diff(quantiles[:, :, order], axis=2) < -hair[:, :, None]).any(axis=2)
    return Coverage(
        below=tuple(backtest.blocks.share(inside) for inside in below),
        crossing=float(crossed[~np.isnan(quantiles).any(axis=2)].mean()),
        intervals=intervals,
        worst_slice=worst_slice(audit, next(iter(covered.values())), intervals[0].nominal),
        over_time=_over_time(
            backtest, *min(zip(covered.values(), intervals, strict=True), key=lambda own: abs(own[1].nominal - USUAL))
        ),
    )


def _over_time(backtest: Backtest, inside: Array, interval: Interval) -> CoverageOverTime | None:
    if (positions := backtest.local_positions()) is None:
        return None
    distinct, ranks = np.unique(positions, return_inverse=True)
    runs = ranks * min(MOST_RUNS, len(distinct), len(positions) // WINDOWS_A_RUN) // len(distinct)
    coverage = group_means(runs, inside)
    if (kept := ~np.isnan(coverage)).sum() < 3:
        return None
    return CoverageOverTime(
        interval.nominal, group_means(runs, positions)[kept], backtest.timeline.dated, coverage[kept]
    )


def _covered(actual: Array, low: Array | float, high: Array, nominal: float, tie: Array) -> Array:
    """(windows, horizon). A tie with either end, as at a floor of zero, may count on either side."""
    gaps = np.isnan(actual + low + high)
    at_an_end = (np.abs(actual - low) <= tie) | (np.abs(actual - high) <= tie)
    tied = np.where(gaps, np.nan, at_an_end)
    inside = np.where(gaps, np.nan, (low < actual) & (actual < high) & ~at_an_end)
    return inside + tied * np.clip((nominal - gap_mean(inside, axis=0)) / gap_mean(tied, axis=0).clip(1e-12), 0, 1)


def _interval(low: float | None, high: float, inside: Array, blocks: Blocks) -> Interval:
    nominal = high - (low or 0)
    p_values = np.array([blocks.p_value(column, nominal) for column in inside.T])
    # Where nearly every window is covered, the blocks hardly differ, and would make any gap look certain.
    for step in np.flatnonzero(~np.isnan(p_values)):
        hits = inside[~np.isnan(inside[:, step]), step]
        p_values[step] = max(p_values[step], stats.binomtest(round(hits.sum()), len(hits), nominal).pvalue)
    return Interval(low, high, blocks.share(inside), gap_mean(inside, axis=0), p_values)
