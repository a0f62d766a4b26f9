"""Putting windows in order, and cutting them into blocks that are nearly independent of each other."""

import numpy as np
from scipy import signal

from reportgen.analysis.bootstrap import MIN_BLOCKS, effective_blocks
from reportgen.analysis.overlap import find_chains
from reportgen.inputs.windows import Windows
from reportgen.results.common import Array, record
from reportgen.results.config import Config

SECONDS = {"s": 1, "min": 60, "h": 3600, "d": 86_400, "w": 604_800, "mo": 2_629_800, "y": 31_557_600}
FADED = 0.1  # autocorrelation below which errors count as unrelated


@record
class Timeline:
    order: Array  # window indices, series by series, oldest first
    series: Array  # (windows,) code
    time: Array | None  # (windows,) as numbers
    gap: float | None  # usual time between consecutive windows of a series
    reach: int  # consecutive windows that share data; 1 if none do


def arrange(windows: Windows, horizon: int, config: Config) -> Timeline:
    series = (
        np.zeros(len(windows), int) if windows.series is None else np.unique(windows.series, return_inverse=True)[1]
    )
    time = None if windows.time is None else windows.time.astype("f8")
    chains = find_chains(windows.inputs["dynamic"])
    position = np.arange(len(windows)) if time is None else time
    if chains and time is None:
        series, position = chains.chain, chains.position
    order = np.lexsort((position, series))

    gap, stride = None, chains.stride if chains else np.inf
    if time is not None:
        gaps = np.diff(time[order])[np.diff(series[order]) == 0]
        gap = float(np.median(gaps[gaps > 0])) if (gaps > 0).any() else None
    if gap and (step := config.step_length()) and windows.time is not None and windows.time.dtype.kind == "M":
        stride = gap / (step[0] * SECONDS[step[1]])
    return Timeline(order, series, time, gap, max(1, int(np.ceil((windows.lookback + horizon) / stride))))


def cut(timeline: Timeline, errors: Array | None) -> Array:
    """Each window's block, at the longest candidate length that leaves enough of them."""
    longest_series = np.bincount(timeline.series).max()
    least = max(timeline.reach, round(longest_series ** (1 / 3)))
    overlap = max(2 * timeline.reach, least) if timeline.reach > 1 else least
    memory = 1 if errors is None else _memory(timeline, errors)
    lengths = np.geomspace(max(2 * memory, overlap), least, 8).round().astype(int)
    for split in (_by_period, _by_series):
        for length in lengths:
            blocks = split(timeline, int(length))
            if effective_blocks(blocks) >= MIN_BLOCKS:
                return blocks
    return blocks


def _memory(timeline: Timeline, errors: Array) -> int:
    """How many windows it takes for the errors' autocorrelation to fade."""
    series_means = np.bincount(timeline.series, errors) / np.bincount(timeline.series).clip(1)
    centred = (errors - series_means[timeline.series])[timeline.order]
    covariance = signal.correlate(centred, centred, method="fft")[len(centred) - 1 :]
    return max(1, int(np.argmax(covariance <= FADED * covariance[0])))


def _by_period(timeline: Timeline, length: int) -> Array:
    """Series that cover the same dates share their weather and holidays, so their blocks are drawn together."""
    if timeline.time is None or timeline.gap is None:
        return _by_series(timeline, length)
    elapsed = timeline.time - timeline.time.min()
    span = elapsed.max() + timeline.gap
    return np.asarray(elapsed / span * max(1, span // (length * timeline.gap)), int)


def _by_series(timeline: Timeline, length: int) -> Array:
    series = timeline.series[timeline.order]
    sizes = np.bincount(series)
    counts = np.maximum(sizes // length, 1)
    position = np.arange(len(series)) - (np.cumsum(sizes) - sizes)[series]
    blocks = np.empty(len(series), int)
    blocks[timeline.order] = (np.cumsum(counts) - counts)[series] + position * counts[series] // sizes[series]
    return blocks


def spans_dates(timeline: Timeline, blocks: Array) -> bool:
    """False if windows of one time fall in different blocks: intervals then cover other series, but not other dates."""
    if timeline.time is None:
        return True
    return len(np.unique(np.column_stack([timeline.time, blocks]), axis=0)) == len(np.unique(timeline.time))
