"""The windows in order of time, and blocks of consecutive ones."""

import numpy as np

from reportgen.inputs.windows import Windows
from reportgen.plan.chains import find_chains
from reportgen.results.common import Array, record
from reportgen.results.steps import step_seconds


@record
class Timeline:
    order: Array  # window indices, series by series, oldest first
    series: Array  # (windows,) code
    time: Array | None  # (windows,) as numbers
    gap: float | None  # usual time between consecutive windows of a series
    reach: int  # consecutive windows that share data; 1 if none do

    def blocks_by_period(self, length: int) -> Array:
        """Series that cover the same dates share their weather and holidays, so they share their blocks."""
        if self.time is None or self.gap is None:
            return self.blocks_by_series(length)
        elapsed = self.time - self.time.min()
        span = elapsed.max() + self.gap
        return np.asarray(elapsed / span * max(1, span // (length * self.gap)), int)

    def blocks_by_series(self, length: int) -> Array:
        series = self.series[self.order]
        sizes = np.bincount(series)
        counts = np.maximum(sizes // length, 1)
        position = np.arange(len(series)) - (np.cumsum(sizes) - sizes)[series]
        blocks = np.empty(len(series), int)
        blocks[self.order] = (np.cumsum(counts) - counts)[series] + position * counts[series] // sizes[series]
        return blocks

    def spans_dates(self, blocks: Array) -> bool:
        """False if windows of one time fall in different blocks: intervals then cover other series, not other dates."""
        if self.time is None:
            return True
        return len(np.unique(np.column_stack([self.time, blocks]), axis=0)) == len(np.unique(self.time))


def arrange(windows: Windows, horizon: int, step: str | None) -> Timeline:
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
    if gap and step and windows.time is not None and windows.time.dtype.kind == "M":
        stride = gap / step_seconds(step)
    return Timeline(order, series, time, gap, max(1, int(np.ceil((windows.lookback + horizon) / stride))))
