"""Errors in runs of consecutive windows."""

import numpy as np

from reportgen.analyses.accuracy import Segments
from reportgen.backtest.backtest import Backtest
from reportgen.config import SEVERAL
from reportgen.records import Array
from reportgen.stats.jackknife import Blocks
from reportgen.stats.summaries import row_sums

MOST_SEGMENTS = 240


def segment_rows(backtest: Backtest) -> list[Array]:
    """The windows of each segment. Their order follows from their times and series alone, not from the model."""
    timeline, order = backtest.timeline, backtest.timeline.order
    if timeline.starts is not None and backtest.spans_dates:
        order = np.lexsort((timeline.named_series()[1], timeline.starts))
    order = order[~np.isnan(backtest.window_mae[order])]
    count = min(MOST_SEGMENTS, len(order) // SEVERAL)
    return np.array_split(order, count) if Blocks(backtest.block_of).enough and count > 1 else []


def segment_means(segments: list[Array], values: Array) -> Array:
    sums = row_sums(values)
    with np.errstate(invalid="ignore"):
        return np.array([sums.totals[rows].sum() / sums.counts[rows].sum() for rows in segments])


def summarise_segments(backtest: Backtest) -> Segments | None:
    actual, forecast, segments = backtest.actual, backtest.forecast, segment_rows(backtest)
    if actual is None or not segments:
        return None
    return Segments(
        windows=np.array([len(rows) for rows in segments]),
        actual=segment_means(segments, backtest.scored(actual)),
        mae=segment_means(segments, backtest.absolute_errors),
        bias=segment_means(segments, backtest.errors),
        pinball=segment_means(segments, forecast.interval_score(actual) / 2) if len(forecast.levels) > 1 else None,
        blocks=min(len(np.unique(backtest.block_of)), len(segments)),
    )
