"""Hyndman and Koehler's mean absolute scaled error."""

from dataclasses import replace
from typing import Literal

import numpy as np

from reportgen.analyses.accuracy import MaseScale
from reportgen.analyses.audit import Audit, shared
from reportgen.backtest.backtest import Backtest
from reportgen.records import Array
from reportgen.stats.summaries import group_means, row_sums, stretch_sums

MOSTLY_EARLIER = 0.9  # share of the series that must have a history. Any other is too new to have a scale


def measure_mase(audit: Audit) -> tuple[float, MaseScale] | tuple[None, None]:
    if (scales := mase_scales(audit)) is None:
        return None, None
    backtest = audit.backtest
    scaled = row_sums(backtest.absolute_errors).divided(scales[0][backtest.timeline.named_series()[1]])
    return (float(scaled.totals.sum() / scaled.counts.sum()), scales[1]) if scaled.counts.any() else (None, None)


@shared
def mase_scales(audit: Audit) -> tuple[Array, MaseScale] | None:
    """Each series' mean change over a season or, if none has one, over a step."""
    for lag in dict.fromkeys((audit.backtest.season or 1, 1)):
        if found := series_changes(audit, lag):
            return found[0], MaseScale(lag, found[1])
    return None


def series_changes(audit: Audit, lag: int) -> tuple[Array, Literal["training", "test"]] | None:
    """By series, and NaN for one that never changes: before the test if the series were there, and else within it."""
    backtest, names = audit.backtest, audit.backtest.timeline.named_series()[0]
    if backtest.observed:
        earlier = mean_changes(backtest, lag, earlier=True)
        if np.mean(~np.isnan(earlier)) >= MOSTLY_EARLIER and (earlier > 0).any():
            return np.where(earlier > 0, earlier, np.nan), "training"
    elif backtest.training and set(names) <= set(backtest.training.timeline.named_series()[0]):
        trained = trained_changes(backtest, lag)
        if not np.isnan(trained).all():
            return trained, "training"
    own = mean_changes(replace(backtest, training=None) if backtest.training else backtest, lag)
    return (np.where(own > 0, own, np.nan), "test") if (own > 0).any() else None


def trained_changes(backtest: Backtest, lag: int) -> Array:
    """For each of the test's series, its mean change in training. NaN if it was not there, or never changed."""
    assert backtest.training
    changes = dict(zip(backtest.training.timeline.named_series()[0], mean_changes(backtest.training, lag), strict=True))
    return np.array([changes.get(name) or np.nan for name in backtest.timeline.named_series()[0]])


def mean_changes(split: Backtest, lag: int, *, earlier: bool = False) -> Array:
    """By series, with each moment counted once. With `earlier`, only those up to the series' first cutoff count."""
    known, (names, codes) = split.known, split.timeline.named_series()
    order = np.argsort(known.starts, kind="stable")
    starts = known.starts[order]
    # Series lie far apart among the keys, so a moment belongs to that of the nearest window.
    edges = np.searchsorted(known.keys, (starts[1:] + starts[:-1]) // 2, "right")
    edges = np.concatenate([[0], edges, [len(known.keys)]])
    lows, highs = edges[:-1], edges[1:]
    if split.observed:  # which may hold series that have no window
        lows = np.maximum(lows, np.searchsorted(known.keys, starts - 2**39))
        highs = np.minimum(highs, np.searchsorted(known.keys, starts + 2**39))
    if earlier:
        firsts = np.full(len(names), np.iinfo("i8").max)
        np.minimum.at(firsts, codes, known.starts)
        highs = np.minimum(highs, np.searchsorted(known.keys, firsts[codes[order]] - (split.gap or 0)))
    if not (highs > lows).any():
        return np.full(len(names), np.nan)
    return group_means(codes[order], stretch_sums(np.abs(known.values - known.earlier(lag)), lows, highs))
