"""Choosing blocks of consecutive windows, long enough to be nearly independent of each other."""

import numpy as np
from scipy import signal

from reportgen.backtest.timeline import Timeline
from reportgen.records import Array
from reportgen.stats.jackknife import MIN_BLOCKS, effective_blocks
from reportgen.stats.summaries import group_means

FADED = 0.1  # autocorrelation below which errors count as unrelated


def choose_blocks(timeline: Timeline, errors: Array | None) -> Array:
    """Each window's block, at the longest candidate length that leaves enough of them."""
    longest_series = np.bincount(timeline.series).max()
    shortest = max(timeline.overlap, round(longest_series ** (1 / 3)))
    wanted = max(2 * timeline.overlap, shortest) if timeline.overlap > 1 else shortest
    memory = 1 if errors is None else error_memory(timeline, errors)
    lengths = np.geomspace(max(2 * memory, wanted), shortest, 8).round().astype(int)
    for split in (timeline.blocks_by_period, timeline.blocks_by_series):
        for length in lengths:
            blocks = split(int(length))
            if effective_blocks(np.bincount(blocks)) >= MIN_BLOCKS:
                return blocks
    return blocks


def error_memory(timeline: Timeline, errors: Array) -> int:
    """How many windows it takes for the errors' autocorrelation to fade."""
    centred = np.nan_to_num(errors - group_means(timeline.series, errors)[timeline.series])[timeline.order]
    covariance = signal.correlate(centred, centred, method="fft")[len(centred) - 1 :]
    return max(1, int(np.argmax(covariance <= FADED * covariance[0])))
