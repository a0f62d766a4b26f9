"""Floors and caps of the target: zero, if it keeps to one side of that, and any extreme at which it piles up."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from reportgen.analyses.failures import Bound
from reportgen.backtest.backtest import Backtest
from reportgen.records import Array

MATERIAL = 0.01  # of the actual values' mean distance from their series' mean: less beyond a bound is rounding
PILE_SHARE, PILE_VISITS = 0.01, 8  # of the values at exactly the same extreme, and separate stays there
STRAYS = 0.001  # share of the values that may be past a bound, as a returned item is
NEAR_WHOLE = 0.05
SIDES: dict[Literal["below", "above"], int] = {"below": -1, "above": 1}


def find_bounds(backtest: Backtest, unit: str) -> Iterator[Bound]:
    actual, forecast, series = backtest.actual, backtest.forecast.point, backtest.series
    values = np.concatenate([_in_time(split) for split in (backtest, backtest.training) if split])
    if actual is None or not len(values) or not np.ptp(values):
        return
    strays, rounding = 2 * max(STRAYS, 1 / len(values)), 1e-5 * float(np.abs(values).mean())
    material = MATERIAL * series.means(np.abs(actual - series.means(actual)[:, None]))
    for side, sign in SIDES.items():
        extreme = float(np.quantile(sign * values, 1 - STRAYS, method="lower" if len(values) > 200 else "higher"))
        limit = None
        if _piles_up(sign * values, extreme, rounding):
            limit = 0.0 if abs(extreme) <= rounding else sign * extreme
        elif extreme <= rounding:
            limit = 0.0
        elif side == "above":
            limit = _whole(values, unit)
        if limit is not None and np.mean(sign * (actual - limit) > rounding) <= strays:
            beyond = sign * (forecast - limit) > material[:, None]
            yield Bound(side, limit, float(beyond[~np.isnan(forecast)].mean()))


def _in_time(backtest: Backtest) -> Array:
    """The actual values in order, without those that the next window repeats."""
    timeline = backtest.timeline
    if backtest.actual is None:
        return np.empty(0)
    new_steps = 1 if timeline.overlap > 1 else backtest.horizon
    if timeline.spacing and timeline.step_length:
        new_steps = max(round(timeline.spacing / timeline.step_length), 1)
    values = backtest.actual[timeline.order, :new_steps]
    return values[~np.isnan(values)]


def _piles_up(values: Array, top: float, rounding: float) -> bool:
    """Values keep returning to the top, more than to the next value. The largest of some counts does not."""
    at_top, lower = np.abs(values - top) <= rounding, values[values < top - rounding]
    at_next = np.sum(lower >= lower.max() - rounding) if len(lower) else 0
    stands_out = at_next == len(lower) or at_top.sum() >= 1.5 * at_next  # of only two values, either is an extreme
    visits = np.sum(np.diff(at_top.astype(int)) > 0)
    return bool(visits >= PILE_VISITS and at_top.mean() >= PILE_SHARE and stands_out)


def _whole(values: Array, unit: str) -> float | None:
    """1 or 100, if the values are shares of it: so declared, or often near it and never past it."""
    declared = unit.strip() == "%"
    for whole in (100.0,) if declared else (1.0, 100.0):
        within = values.min() >= 0 and values.max() <= whole * (1 + 1e-5)
        if within and (declared or np.mean(values >= 0.9 * whole) >= NEAR_WHOLE):
            return whole
    return None
