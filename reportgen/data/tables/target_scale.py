"""Find the target's scale in each series, and the lowest value that it can take."""

import numpy as np
import pandas as pd

from reportgen.config import Units
from reportgen.data.tables.grid import Grid
from reportgen.records import Array, record

UNLIKE = 2  # ratio of the largest series' size to the smallest's, past which each gets its own scale


@record
class SeriesUnits:
    """Real value = offset + scale * model value, with one of each for every series."""

    offset: Array
    scale: Array


def scale_by_series(grid: Grid, training: Array, lookback: int) -> SeriesUnits | None:
    """Size each series, or return None if all are alike: one scale then serves, and the axes keep real units."""
    target = pd.Series(grid.target)
    series = grid.series
    every = range(len(grid.series_names))
    # A series that starts late is sized by its first lookback, which comes before any of its forecasts.
    first_steps = pd.Series(series).groupby(series).cumcount() < lookback
    known = target.where(training | first_steps)
    signed = (target[training] < 0).any()
    mean = known.groupby(series).mean().reindex(every).fillna(0).to_numpy() if signed else np.zeros(len(every))
    size = np.sqrt(((known - mean[series]) ** 2).groupby(series).mean()).reindex(every)
    size = size.where(size > 1e-9 * np.abs(mean))
    trained = size[np.unique(series[training])]
    if not trained.max() > UNLIKE * trained.min():
        return None
    size = size.fillna(trained.median()).to_numpy()
    if signed:
        return SeriesUnits(mean, size)
    # Offsets in proportion to the scales put zero at the same model value in every series.
    relative = (target / size[series])[training]
    return SeriesUnits(relative.mean() * size, max(relative.std(ddof=0), 1e-6) * size)


def floor_at_zero(target: Array, units: Units | SeriesUnits) -> float | None:
    """Return the model value that stands for zero, if the target is never negative in training."""
    if (target < 0).any():
        return None
    zero = np.float32(np.max(-np.asarray(units.offset) / units.scale))
    return float(np.nextafter(zero, np.inf)) if zero else 0.0  # rounding must not take it below zero
