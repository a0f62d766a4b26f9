"""Hyndman and Koehler's mean absolute scaled error."""

from dataclasses import replace

import numpy as np

from reportgen.analyses.accuracy import MaseScale
from reportgen.backtest.backtest import Backtest
from reportgen.stats.summaries import gap_mean, group_means


def measure_mase(backtest: Backtest) -> tuple[float, MaseScale] | tuple[None, None]:
    """Each error is scaled by its series' mean change over a season: in training, if every series was there."""
    names, codes = backtest.timeline.named_series()
    train = backtest.training
    trained = train is not None and set(names) <= set(train.timeline.named_series()[0])
    for lag in dict.fromkeys((backtest.season or 1, 1)):
        for split in (train, backtest) if train and trained else (backtest,):
            changes = mean_changes(split, lag)
            scale = np.array([changes.get(name, np.nan) for name in names])[codes, None]
            if not np.isnan(mase := float(gap_mean(np.abs(backtest.errors) / scale))):
                return mase, MaseScale(lag, "training" if split is train else "test")
    return None, None


def mean_changes(split: Backtest, lag: int) -> dict[str, float]:
    """By series, with each moment counted once. One that never changes has no scale."""
    known, (names, codes) = (
        (replace(split, training=None) if split.training else split).known,
        split.timeline.named_series(),
    )
    order = np.argsort(known.starts)
    # Series lie far apart among the keys, so a moment belongs to that of the nearest window.
    owners = order[np.searchsorted((known.starts[order][1:] + known.starts[order][:-1]) // 2, known.keys)]
    changes = np.abs(known.values - known.at(known.keys - lag))
    return {
        name: float(mean) for name, mean in zip(names, group_means(codes[owners], changes), strict=True) if mean > 0
    }
