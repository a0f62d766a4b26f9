"""Stretches of the target that were drawn as straight lines across a gap."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from reportgen.analyses.analysis import Absent
from reportgen.analyses.consistency import Fault
from reportgen.analyses.consistency.steps import trajectories
from reportgen.backtest.backtest import Backtest
from reportgen.records import Array
from reportgen.stats.sampling import evenly

SAMPLED_CELLS = 2**16
LARGEST_LOG = 30
ROUNDING = 2e-6  # of a window's largest value: a few roundings to float32
STEEP = 30  # times the rounding, under which a slope cannot be told from a curve
LONG = 4  # points in a row, each in line with its two neighbours
RESAMPLED = 0.4  # share of points in line at which short slopes count too, as when quarters are spread over months
COMMON = 0.01  # share of the other changes that have a slope's size, at which it is a tick of a rounded reading


def interpolated(backtest: Backtest) -> list[Fault] | Absent:
    if backtest.actual is None:
        return Absent("no-target")
    found = []
    for split in filter(None, (backtest, backtest.training)):
        if slopes := [_on_slopes(values) for values in _forms(split) if values.shape[1] >= LONG + 2]:
            found.append(Fault(None, *max(slopes), in_training=split is not backtest))
    return found or Absent("short-windows")


def _forms(split: Backtest) -> Iterator[Array]:
    """A gap may have been filled after a logarithm was taken, or before one that the config does not declare."""
    if split.actual is not None:
        rows = evenly(len(split), max(SAMPLED_CELLS // (split.lookback + split.horizon), 64))
        yield (real := trajectories(split.history and split.history(rows), split.gap, split.actual[rows]))
        if split.covariates and split.covariates.config.target.logged:
            yield split.covariates.trajectory(rows).astype("f8")
        elif np.fmax.reduce(np.abs(real), axis=None) < LARGEST_LOG:
            yield np.exp(real)


def _on_slopes(values: Array) -> tuple[float, int]:
    """The share of the points that lie inside an exact slope, and the number of windows that have one."""
    changes = np.diff(values, axis=1)
    bends, sizes = np.abs(np.diff(changes, axis=1)), np.abs(changes[:, 1:])
    rounding = np.broadcast_to(ROUNDING * np.fmax.reduce(np.abs(values), axis=1, keepdims=True), sizes.shape)
    moving = sizes > STEEP * rounding
    in_line = moving & (bends <= rounding)
    others = np.sort(sizes[moving & ~ndimage.maximum_filter1d(in_line, 3, axis=1)])
    below, above = (np.searchsorted(others, sizes[in_line] + way * rounding[in_line]) for way in (-1, 1))
    in_line[in_line] = above - below <= COMMON * len(others)
    known = np.isfinite(bends).sum()
    if in_line.sum() < RESAMPLED * known:
        in_line = ndimage.binary_opening(in_line, np.ones((1, LONG)))
    in_line |= _held(values, np.abs(changes), rounding[:, :1])
    return float(in_line.sum() / max(known, 1)), int(in_line.any(axis=1).sum())


def _held(values: Array, changes: Array, rounding: Array) -> Array:
    """Points inside a long run of one value, if values seldom repeat otherwise. A floor or a cap is really held."""
    same = changes <= rounding
    long = ndimage.binary_opening(same, np.ones((1, LONG + 1)))
    inner = values[:, 1:-1]
    low, high = (extreme.reduce(values, axis=1, keepdims=True) for extreme in (np.fmin, np.fmax))
    held = long[:, 1:] & long[:, :-1] & (low + rounding < inner) & (inner < high - rounding)
    cut_short = np.cumprod(same, axis=1) | np.cumprod(same[:, ::-1], axis=1)[:, ::-1]  # by the window's ends
    brief = same & ~long & (cut_short == 0)
    return held & (brief.sum() <= COMMON * np.isfinite(changes).sum())
