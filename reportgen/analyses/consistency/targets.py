"""Targets that a later window of the same series gives otherwise, in its past or in its own target."""

from collections.abc import Callable

import numpy as np

from reportgen.analyses.analysis import Absent
from reportgen.analyses.consistency import Fault
from reportgen.analyses.consistency.steps import trajectories
from reportgen.backtest.backtest import Backtest
from reportgen.backtest.target_lags import NEARLY_ALL, MonotoneMap
from reportgen.backtest.timeline import Timeline
from reportgen.records import Array, Rows
from reportgen.stats.sampling import evenly
from reportgen.stats.summaries import gap_mean, gap_median

SAMPLED_CELLS = 2**21
SAME = 0.01  # of a window's range, which allows for values that were stored with few digits
ROUNDING = 1e-5  # of the values' size, for windows that have no range
SOME_MATCH = 0.25  # share of the targets that must come back in an input, for it to be their past
FEWEST_DIFFERING = 2  # windows of a series: a change of the clocks can misplace one
FEWEST_FOR_SHAPE = 4  # steps: a line can be fitted through fewer by chance

History = Callable[[Rows], Array]


def differing_targets(backtest: Backtest) -> list[Fault] | Absent:
    if (actual := backtest.actual) is None:
        return Absent("no-target")
    timeline, gap = backtest.timeline, backtest.gap or 0
    earlier, later, shifts = _pairs(timeline, gap, SAMPLED_CELLS // (backtest.lookback + gap + backtest.horizon))
    if backtest.observed:  # its steps are counted, where working days have no one length
        shifts = backtest.observed.starts[later] - backtest.observed.starts[earlier]
    if not len(shifts):
        return Absent("no-repeats")
    history = None if backtest.gap is None else _history(backtest, actual, earlier, later, shifts)
    ours, theirs = (trajectories(history and history(rows), backtest.gap, actual[rows]) for rows in (earlier, later))
    if history and (covariates := backtest.covariates) and covariates.lag_feature:  # a stand-in is no reading
        for values, rows in ((ours, earlier), (theirs, later)):
            values[:, : backtest.lookback][covariates.missing(covariates.lag_feature)[rows]] = np.nan
    places = np.arange(ours.shape[1]) - shifts[:, None]
    theirs = np.where(places >= 0, np.take_along_axis(theirs, places.clip(0), axis=1), np.nan)
    horizon, scaled = backtest.horizon, backtest.covariates is not None
    compared, differs = _compare(ours, theirs, horizon, may_be_scaled=scaled)
    if history and differs.any():
        pasts = ours[differs, :-horizon], theirs[differs, :-horizon]
        # Pasts that disagree with each other too are vintages of a series that is revised, and no reference.
        if _compare(*pasts, ours.shape[1], may_be_scaled=scaled)[1].mean() > 0.5:
            history, theirs[places < ours.shape[1] - horizon] = None, np.nan
            compared, differs = _compare(ours[:, -horizon:], theirs[:, -horizon:], horizon, may_be_scaled=scaled)
    # If neither inputs nor targets continue each other, the windows were not cut from one series, as in a simulation.
    unrelated = scaled and not history and not timeline.chains and differs.sum() > NEARLY_ALL * compared.sum()
    if unrelated or not compared.any():
        return Absent("no-repeats")
    names, codes = timeline.named_series()
    totals, counts = (np.bincount(codes[np.unique(earlier[own])], minlength=len(names)) for own in (compared, differs))
    return [
        Fault(names[code] or None, float(counts[code] / totals[code]), int(counts[code]))
        for code in np.flatnonzero(counts >= FEWEST_DIFFERING)
    ]


def _pairs(timeline: Timeline, gap: int, most: int) -> tuple[Array, Array, Array]:
    """Windows, later ones of their series, and the steps between. Across a gap, the next one's past is too early."""
    earlier, later = np.hstack([timeline.neighbours(hop) for hop in {1, gap + 1}])
    chosen = evenly(len(earlier), most)
    earlier, later = earlier[chosen], later[chosen]
    time, chains, shifts = timeline.time, timeline.chains, np.full(len(earlier), -1)
    # Without names, windows of one time may be of different series.
    if time is not None and timeline.step_length and (timeline.names is not None or len(np.unique(time)) == len(time)):
        shifts = np.round((time[later] - time[earlier]) / timeline.step_length).astype(int)
    if chains:
        linked = chains.chain[earlier] == chains.chain[later]
        apart = chains.position[later] - chains.position[earlier]
        # Times mislead where days are skipped, and values where they are mostly zero, so both must agree.
        agreed = np.where((shifts < 0) | (shifts == apart), apart, -1)
        shifts = np.where(linked, agreed, -1 if timeline.names is None else shifts)
        if timeline.names is not None:
            shifts[timeline.names[earlier] != timeline.names[later]] = -1
    known = shifts >= 0
    return earlier[known], later[known], shifts[known]


def _history(backtest: Backtest, actual: Array, earlier: Array, later: Array, shifts: Array) -> History | None:
    """The target's past. A few wrong series hide it from the backtest, which asks that nearly all targets come back."""
    covariates = backtest.covariates
    if covariates is None or covariates.target is None:
        return backtest.history
    lags, chains = covariates.lags, backtest.timeline.chains
    if lags and isinstance(lags.to_target, MonotoneMap):  # too rough to hold values against
        return None
    if lags and (chains or covariates.config.target.past):
        return backtest.history
    back, past, first = shifts - (backtest.gap or 0), covariates.windows.inputs["dynamic"], covariates.target[:, 0]
    telling = (back > 0) & (back <= backtest.lookback) & (first[earlier] != gap_median(first))
    if not telling.any():
        return None
    if lags and backtest.history:
        seen = backtest.history(later[telling])[np.arange(telling.sum()), -back[telling]]
        return backtest.history if np.isclose(seen, actual[earlier[telling], 0], 1e-4).mean() >= SOME_MATCH else None
    matches = np.isclose(past[later[telling], -back[telling]], first[earlier[telling], None]).mean(axis=0)
    if matches.max() < SOME_MATCH:
        return None
    return lambda rows: covariates.scale.real(past[rows, :, matches.argmax()], rows)


def _compare(ours: Array, theirs: Array, horizon: int, *, may_be_scaled: bool) -> tuple[Array, Array]:
    """For each pair, whether it has targets in common, and whether any of those differs."""
    sizes = np.fmax.reduce(np.abs(ours), axis=1, keepdims=True)
    ranges = np.fmax.reduce(ours, axis=1, keepdims=True) - np.fmin.reduce(ours, axis=1, keepdims=True)
    tolerance = SAME * ranges + ROUNDING * (sizes + np.nan_to_num(gap_mean(sizes)))
    misses = np.abs(ours - theirs)
    compared = np.isfinite(misses[:, -horizon:]).any(axis=1)
    differs = (misses[:, -horizon:] > tolerance).any(axis=1)
    if may_be_scaled and differs.any():  # each window on its own, and then only the shapes must agree
        common = np.isfinite(misses[differs])
        x, y = (np.where(common, own[differs], np.nan) for own in (theirs, ours))
        x, y = (own - gap_mean(own, axis=1)[:, None] for own in (x, y))
        slopes = np.nansum(x * y, axis=1).clip(0) / np.nansum(x * x, axis=1).clip(1e-300)
        compared[differs] = common.sum(axis=1) >= FEWEST_FOR_SHAPE
        differs[differs] = (np.abs(y - slopes[:, None] * x) > tolerance[differs]).any(axis=1)
    return compared, compared & differs
