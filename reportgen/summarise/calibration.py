"""Section 1: do the forecast ranges hold what they promise?"""

import numpy as np
from scipy import stats

from reportgen.measure.forecasts import Forecasts
from reportgen.plan.plan import Plan
from reportgen.results.common import Array
from reportgen.results.data import Band, Calibration, SeriesCoverage
from reportgen.results.privacy import SEVERAL
from reportgen.summarise.scope import Scope
from reportgen.summarise.slicings import series_names

HAIR = 0.01  # of the mean distance between a quantile and the actual value, in that series


def summarise_calibration(plan: Plan, own: Forecasts, scope: Scope) -> Calibration | None:
    levels, forecasts, actual = own.layout.quantiles, own.quantiles, plan.actual
    if not levels or actual is None:
        return None
    order = np.argsort(levels)
    # A trained quantile of counts lands a hair off the count, and neighbouring ones a hair out of order.
    hair = HAIR * plan.series.means(np.abs(forecasts - actual[:, :, None]).mean(axis=(1, 2)))[:, None]
    tie = hair * (2 * len(np.unique(actual[:, 0])) <= len(actual))
    below = [_covered(actual, -np.inf, forecasts[:, :, n], level, tie) for n, level in enumerate(levels)]
    ranges: list[tuple[float | None, float, Array]] = [
        (levels[a], levels[b], _covered(actual, forecasts[:, :, a], forecasts[:, :, b], levels[b] - levels[a], tie))
        for a, b in zip(order[: len(order) // 2], order[::-1], strict=False)
    ] or [(None, levels[0], below[0])]
    bands = tuple(_band(low, high, inside, scope) for low, high, inside in ranges)
    return Calibration(
        coverage=tuple(scope.mean(covered.mean(axis=1), 0, 1) for covered in below),
        crossing=float((np.diff(forecasts[:, :, order], axis=2) < -hair[:, :, None]).any(axis=2).mean()),
        bands=bands,
        worst_series=_worst_series(plan, ranges[0][2].mean(axis=1), bands[0].promised),
    )


def _covered(actual: Array, low: Array | float, high: Array, promised: float, tie: Array) -> Array:
    """(windows, horizon). A tie with either end, as at a floor of zero, may count on either side."""
    tied = (np.abs(actual - low) <= tie) | (np.abs(actual - high) <= tie)
    inside = (low < actual) & (actual < high) & ~tied
    return inside + tied * np.clip((promised - inside.mean(axis=0)) / tied.mean(axis=0).clip(1e-12), 0, 1)


def _worst_series(plan: Plan, inside: Array, promised: float) -> SeriesCoverage | None:
    """Counting only as many windows as would not overlap, so that the test errs towards silence."""
    sizes = plan.series.sizes
    if not plan.series.several or not (large := np.flatnonzero(sizes >= SEVERAL)).size:
        return None
    coverage, trials = np.bincount(plan.series.codes, inside) / sizes, np.ceil(sizes / plan.timeline.reach)
    hits = np.round(coverage * trials)
    tails = np.minimum(stats.binom.cdf(hits, trials, promised), stats.binom.sf(hits - 1, trials, promised))
    worst = large[tails[large].argmin()]
    return SeriesCoverage(series_names(plan)[worst], float(coverage[worst]), min(2 * len(large) * tails[worst], 1))


def _band(low: float | None, high: float, inside: Array, scope: Scope) -> Band:
    promised, count = high - (low or 0), len(inside)
    by_blocks = np.array([scope.p_value(column, promised) for column in inside.T])
    # Where nearly every window is covered, the blocks hardly differ, and would make any gap look certain.
    as_independent = [stats.binomtest(round(hits), count, promised).pvalue for hits in inside.sum(axis=0)]
    p_values = np.maximum(by_blocks, as_independent)
    return Band(low, high, scope.mean(inside.mean(axis=1), 0, 1), inside.mean(axis=0), p_values)
