"""Section 1: where and when the model fails."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from reportgen.measure.forecasts import Forecasts
from reportgen.plan.plan import Plan
from reportgen.plan.sampling import evenly
from reportgen.plan.timeline import Timeline, is_dated
from reportgen.results.common import Array
from reportgen.results.effects import Effects
from reportgen.results.failures import Bound, Course, Direction, Echo, Failures, Histogram, Levels
from reportgen.results.privacy import SEVERAL
from reportgen.summarise.scope import Scope
from reportgen.summarise.slices import Slicer
from reportgen.summarise.slicings import every_slicing, tails

NAIVE = ("persistence", "seasonal", "last-week", "last-year", "series-median", "step-median")
KEPT_SERIES = 24
COURSE_POINTS, LEVEL_BINS, HISTOGRAM_BINS = 120, 16, 40
SAMPLED_CELLS = 200_000
MATERIAL = 0.01  # of the actuals' mean distance from their series' mean: less beyond a bound is rounding
PILE_SHARE, PILE_VISITS = 0.01, 8  # of the moments at exactly the same extreme, and separate stays there
STRAYS = 0.001  # share of the moments that may be past a bound, as a returned item is
NEAR_WHOLE = 0.05


def summarise_failures(plan: Plan, own: Forecasts, baselines: dict[str, Array], effects: Effects) -> Failures | None:
    if plan.actual is None or own.errors is None or len(plan.windows) < SEVERAL:
        return None
    actual = plan.actual
    naive = {name: baselines[name] for name in NAIVE if name in baselines} or {"step-median": np.median(actual, axis=0)}
    best = min(naive, key=lambda name: np.abs(naive[name] - actual).mean())
    slicer = Slicer(plan, own.errors, naive[best] - actual)
    slices = [found for slicing in every_slicing(plan, effects) for found in slicer.slices(slicing)]
    by_series = [found for found in slices if found.kind == "series"]
    by_series.sort(key=lambda found: -max(min(found.ratio, found.error_ratio), 1 + abs(found.lean)))
    by_series.sort(key=lambda found: min(found.p_worse or 1, found.p_lean or 1) > 1 / len(slices))  # clear ones first
    rows = evenly(len(actual), max(SAMPLED_CELLS // plan.horizon, 1))
    bounds = tuple(_bounds(plan, own.point, actual))
    crossed = max(bounds, key=lambda bound: bound.crossing, default=None)
    return Failures(
        naive=best,
        slices=(*by_series[:KEPT_SERIES], *(found for found in slices if found.kind != "series")),
        slices_tried=sum(found.p_worse is not None for found in slices),
        lately=tuple(found for slicing in tails(plan) for found in slicer.slices(slicing)),
        course=_course(plan, own.point, actual, naive[best]),
        levels=_levels(own.point[rows], actual[rows]),
        echo=_echo(own.point, actual, baselines["persistence"]) if "persistence" in baselines else None,
        bounds=bounds,
        histogram=_histogram(own.point[rows], actual[rows], crossed) if crossed and crossed.crossing else None,
    )


def _course(plan: Plan, forecast: Array, actual: Array, naive: Array) -> Course | None:
    if (moments := plan.clock_moments()) is None:
        return None
    distinct, ranks = np.unique(moments, return_inverse=True)
    points = min(COURSE_POINTS, len(distinct), len(moments) // SEVERAL)
    bins = ranks * points // len(distinct)
    sizes = np.bincount(bins)
    if (kept := sizes >= SEVERAL).sum() < 3:
        return None

    def mean(values: Array) -> Array:
        return (np.bincount(bins, values.reshape(len(bins), -1).mean(axis=1)) / sizes.clip(1))[kept]

    errors = (np.abs(values - actual) for values in (forecast, naive))
    return Course(mean(moments), is_dated(plan.windows), mean(forecast), mean(actual), *map(mean, errors))


def _levels(forecast: Array, actual: Array) -> Levels | None:
    bins = min(LEVEL_BINS, len(forecast) // SEVERAL)
    if bins < 3 or not np.ptp(forecast):
        return None
    parts = np.array_split(np.argsort(forecast, axis=None, kind="stable"), bins)
    seen = [actual.ravel()[part] for part in parts]
    ranges = [(np.quantile(values, 0.1), values.mean(), np.quantile(values, 0.9)) for values in seen]
    return Levels(np.array([forecast.ravel()[part].mean() for part in parts]), np.transpose(ranges))


def _echo(forecast: Array, actual: Array, last: Array) -> Echo:
    return Echo(np.abs(forecast - last).mean(axis=0), np.abs(actual - last).mean(axis=0))


def _bounds(plan: Plan, forecast: Array, actual: Array) -> Iterator[Bound]:
    """Zero, if the target keeps to one side of it, and any extreme at which its values pile up, as at a capacity."""
    tracks = [(t, t.actual) for t in (plan.held_out, plan.training) if t and t.actual is not None]
    moments = np.concatenate([values[t.timeline.order, : _new_steps(t.timeline)].ravel() for t, values in tracks])
    strays = 2 * max(STRAYS, 1 / len(moments))
    material = MATERIAL * plan.series.means(
        np.abs(actual - plan.series.means(actual.mean(axis=1))[:, None]).mean(axis=1)
    )
    sides: tuple[tuple[Literal["below", "above"], int], ...] = (("below", -1), ("above", 1))
    for side, sign in sides if np.ptp(moments) else ():
        extreme = float(np.quantile(sign * moments, 1 - STRAYS, method="lower" if len(moments) > 200 else "higher"))
        rounding = 1e-5 * float(np.abs(moments).mean())
        limit = None
        if _piles_up(sign * moments, extreme, rounding):
            limit = 0.0 if abs(extreme) <= rounding else sign * extreme
        elif extreme <= rounding:
            limit = 0.0
        elif sign > 0:
            limit = _whole(moments, plan.config.target.unit)
        if limit is not None and np.mean(sign * (actual - limit) > rounding) <= strays:
            yield Bound(side, limit, float(np.mean(sign * (forecast - limit) > material[:, None])))


def _new_steps(timeline: Timeline) -> int | None:
    """How many of a window's first steps the next window does not repeat. None for all of them."""
    if timeline.gap and timeline.tick:
        return max(round(timeline.gap / timeline.tick), 1)
    return 1 if timeline.reach > 1 else None


def _piles_up(values: Array, top: float, rounding: float) -> bool:
    """Values keep returning to the top, more than to the next value. The largest of some counts does not."""
    at_top, lower = np.abs(values - top) <= rounding, values[values < top - rounding]
    next_count = np.sum(lower >= lower.max() - rounding) if len(lower) else 0
    visits, two_valued = np.sum(np.diff(at_top.astype(int)) > 0), next_count == len(lower)
    return bool(
        visits >= PILE_VISITS and at_top.sum() >= max(PILE_SHARE * len(values), 0 if two_valued else 1.5 * next_count)
    )


def _whole(values: Array, unit: str) -> float | None:
    """1 or 100, if the values are shares of it: so declared, or often near it and never past it."""
    for whole in (100.0,) if unit.strip() == "%" else (1.0, 100.0):
        within = values.min() >= 0 and values.max() <= whole * (1 + 1e-5)
        if within and (unit.strip() == "%" or np.mean(values >= 0.9 * whole) >= NEAR_WHOLE):
            return whole
    return None


def _histogram(forecast: Array, actual: Array, bound: Bound) -> Histogram:
    low, high = np.quantile([forecast, actual], [0.002, 0.998 if bound.side == "above" else 0.99])
    width = (high - low) / HISTOGRAM_BINS or 1.0
    # One edge lies just outside the bound, so that no bar of actual values reaches across it.
    origin = bound.value + width * (1e-3 if bound.side == "above" else -1e-3)
    edges = origin + width * (np.floor((low - origin) / width) + np.arange(HISTOGRAM_BINS + 2))
    return Histogram(edges, *(np.histogram(values, edges)[0] / values.size for values in (forecast, actual)))


def summarise_directions(plan: Plan, rises: dict[str, Array], scope: Scope) -> tuple[Direction, ...]:
    found = []
    for name, rise in rises.items():
        shares = scope.over_own_spread(rise.T, between=name in plan.between).T
        moved = np.abs(shares).mean(axis=1)
        wrong = (-shares if plan.config.direction[name] == "up" else shares).clip(0).mean(axis=1)
        # A series that goes mostly the wrong way would be lost in the sum over all.
        counts, by_series, against = (np.bincount(plan.series.codes[plan.rows], w) for w in (None, moved, wrong))
        reversed_ = (counts >= SEVERAL) & (against > by_series / 2) & (by_series >= 0.25 * counts * moved.mean())
        worst = np.max(against[reversed_] / by_series[reversed_], initial=wrong.sum() / (moved.sum() or 1))
        found.append(Direction(name, scope.audited_mean(rise.mean(axis=1)), float(worst), float(moved.mean())))
    return tuple(found)
