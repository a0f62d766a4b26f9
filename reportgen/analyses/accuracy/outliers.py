"""Actual values that are probably mistakes."""

import numpy as np

from reportgen.analyses.accuracy import Outliers
from reportgen.backtest.backtest import Backtest
from reportgen.records import Array
from reportgen.stats.sampling import evenly

FAR_OUT = 50  # times the range of the middle 90% of the actual values
SAMPLED_WINDOWS = 10_000
FEW = 0.01  # share of the values: more than that are a kind of their own, such as a large series


def far_out(actual: Array) -> Array:
    """A mask of the outliers."""
    low, middle, high = np.nanquantile(actual[evenly(len(actual), SAMPLED_WINDOWS)], [0.05, 0.5, 0.95])
    found = np.abs(actual - middle) > FAR_OUT * (high - low)
    few = found.mean() <= FEW or found.any(axis=1).sum() == 1
    return found if high > low and few else np.zeros_like(found)


def find_outliers(backtest: Backtest) -> Outliers | None:
    actual, errors = backtest.actual, backtest.absolute_errors
    if actual is None or not (found := far_out(actual)).any():
        return None
    windows, share = int(found.any(axis=1).sum()), float(np.nansum(errors[found]) / (np.nansum(errors) or 1))
    row, step = np.unravel_index(np.where(found, np.abs(actual), 0).argmax(), found.shape)
    return Outliers(windows, share, backtest.number(int(row)), float(actual[row, step]))
