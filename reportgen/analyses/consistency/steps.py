"""Windows' values step by step, as several of the searches need them."""

import numpy as np

from reportgen.backtest.backtest import Backtest
from reportgen.records import Array


def trajectories(past: Array | None, gap: int | None, target: Array) -> Array:
    """(windows, steps): the past, a NaN for each step that is left out, then the target."""
    if past is None or gap is None:
        return target
    return np.hstack([past, np.full((len(target), gap), np.nan), target])


def shared_rows(backtest: Backtest, other: Backtest) -> Array:
    """The windows of series that the other has too. Series without names are taken to be the same."""
    ours, theirs = backtest.timeline.names, other.timeline.names
    if ours is None or theirs is None:
        return np.arange(len(backtest))
    names, codes = backtest.timeline.named_series()
    return np.flatnonzero(np.isin(names, np.unique(theirs))[codes])
