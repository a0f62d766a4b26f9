"""Section 1: do the forecast ranges hold what they promise?"""

import numpy as np
from scipy import stats

from reportgen.measure.forecasts import Forecasts
from reportgen.plan.plan import Plan
from reportgen.results.common import Array
from reportgen.results.data import Band, Calibration
from reportgen.summarise.scope import Scope


def summarise_calibration(plan: Plan, own: Forecasts, scope: Scope) -> Calibration | None:
    levels, forecasts, actual = own.layout.quantiles, own.quantiles, plan.actual
    if not levels or actual is None:
        return None
    order = np.argsort(levels)
    below = [_covered(actual, -np.inf, forecasts[:, :, n], level) for n, level in enumerate(levels)]
    bands = []
    for low, high in zip(order[: len(order) // 2], order[::-1], strict=False):
        inside = _covered(actual, forecasts[:, :, low], forecasts[:, :, high], levels[high] - levels[low])
        bands.append(_band(levels[low], levels[high], inside, scope))
    return Calibration(
        coverage=tuple(scope.mean(covered.mean(axis=1), 0, 1) for covered in below),
        crossing=float((np.diff(forecasts[:, :, order], axis=2) < 0).any(axis=2).mean()),
        bands=tuple(bands) or (_band(None, levels[0], below[0], scope),),
    )


def _covered(actual: Array, low: Array | float, high: Array, promised: float) -> Array:
    """(windows, horizon). A tie with either end, as at a floor of zero, may count on either side."""
    inside = (low < actual) & (actual < high)
    tied = (actual == low) | (actual == high)
    return inside + tied * np.clip((promised - inside.mean(axis=0)) / tied.mean(axis=0).clip(1e-12), 0, 1)


def _band(low: float | None, high: float, inside: Array, scope: Scope) -> Band:
    promised, count = high - (low or 0), len(inside)
    by_blocks = np.array([scope.p_value(column, promised) for column in inside.T])
    # Where nearly every window is covered, the blocks hardly differ, and would make any gap look certain.
    as_independent = [stats.binomtest(round(hits), count, promised).pvalue for hits in inside.sum(axis=0)]
    p_values = np.maximum(by_blocks, as_independent)
    return Band(low, high, scope.mean(inside.mean(axis=1), 0, 1), inside.mean(axis=0), p_values)
