"""Blocks of consecutive windows, long enough to be nearly independent of each other."""

import numpy as np
from scipy import signal

from reportgen.plan.timeline import Timeline
from reportgen.results.common import Array
from reportgen.summarise.bootstrap import MIN_BLOCKS, effective_blocks

FADED = 0.1  # autocorrelation below which errors count as unrelated


def cut(timeline: Timeline, errors: Array | None) -> Array:
    """Each window's block, at the longest candidate length that leaves enough of them."""
    longest_series = np.bincount(timeline.series).max()
    least = max(timeline.reach, round(longest_series ** (1 / 3)))
    overlap = max(2 * timeline.reach, least) if timeline.reach > 1 else least
    memory = 1 if errors is None else error_memory(timeline, errors)
    lengths = np.geomspace(max(2 * memory, overlap), least, 8).round().astype(int)
    for split in (timeline.blocks_by_period, timeline.blocks_by_series):
        for length in lengths:
            blocks = split(int(length))
            if effective_blocks(blocks) >= MIN_BLOCKS:
                return blocks
    return blocks


def error_memory(timeline: Timeline, errors: Array) -> int:
    """How many windows it takes for the errors' autocorrelation to fade."""
    series_means = np.bincount(timeline.series, errors) / np.bincount(timeline.series).clip(1)
    centred = (errors - series_means[timeline.series])[timeline.order]
    covariance = signal.correlate(centred, centred, method="fft")[len(centred) - 1 :]
    return max(1, int(np.argmax(covariance <= FADED * covariance[0])))
