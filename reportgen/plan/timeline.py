"""The windows in order of time, and blocks of consecutive ones."""

import numpy as np

from reportgen.inputs.windows import Windows
from reportgen.plan.chains import Chains, find_chains, overlaps_loosely
from reportgen.results.common import Array, record
from reportgen.results.steps import YEAR, step_seconds

ONE_RUN = 0.95  # share of the windows
REGULAR = 0.95  # share of the windows whose times must agree on the length of a step


@record
class Timeline:
    order: Array  # window indices, series by series, oldest first
    series: Array  # (windows,) code of the series or, if the windows are undated, of the run that their values show
    time: Array | None  # (windows,) as numbers
    gap: float | None  # usual time between consecutive windows of a series
    reach: int  # consecutive windows that share data; 1 if none do
    tick: float | None  # the time from one step to the next, if known
    chains: Chains | None
    unnamed_series: bool  # there are several, and only the values tell them apart

    def neighbours(self, hop: int = 1) -> tuple[Array, Array]:
        """Windows, and the ones that many later in their series."""
        earlier, later = self.order[:-hop], self.order[hop:]
        same = self.series[earlier] == self.series[later]
        return earlier[same], later[same]

    def moments(self) -> Array | None:
        """(windows,) numbers that grow with time, if the windows' order is known across all of them."""
        if self.time is None and self.chains and np.bincount(self.series).max() >= ONE_RUN * len(self.series):
            return self.chains.position.astype("f8")
        return self.time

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


def arrange(windows: Windows, horizon: int, step: str | None, tick: float | None = None) -> Timeline:
    """`tick` is the time between steps, if it is known otherwise than from `step`."""
    series = series_codes(windows)
    time = None if windows.time is None else windows.time.astype("f8")
    chains = find_chains(windows.inputs["dynamic"])
    position = np.arange(len(windows)) if time is None else time
    if chains and time is None:
        series, position = chains.chain, chains.position
    unnamed = bool(chains and windows.series is None and time is not None and 2 * len(np.unique(time)) <= len(time))
    if chains and unnamed:  # times that repeat show several series, and the values tell them apart
        series = np.unique(chains.chain, return_inverse=True)[1]
    order = np.lexsort((position, series))

    gap, stride = None, chains.stride if chains else np.inf
    if time is not None:
        gaps = np.diff(time[order])[np.diff(series[order]) == 0]
        gap = float(np.median(gaps[gaps > 0])) if (gaps > 0).any() else None
        if step and is_dated(windows):
            tick = step_seconds(step)
        elif chains and not tick:
            tick = _tick_of_chains(chains, time)
    if gap and tick:
        stride = gap / tick
    reach = max(1, int(np.ceil((windows.lookback + horizon) / stride)))
    if time is None and not chains and overlaps_loosely(windows.inputs["dynamic"]):
        reach = len(windows)  # any window may overlap any other, which leaves no blocks and no intervals
    return Timeline(order, series, time, gap, reach, tick, chains, unnamed)


def series_codes(windows: Windows) -> Array:
    return np.zeros(len(windows), int) if windows.series is None else np.unique(windows.series, return_inverse=True)[1]


def is_dated(windows: Windows) -> bool:
    return windows.time is not None and windows.time.dtype.kind == "M"


def _tick_of_chains(chains: Chains, time: Array) -> float | None:
    order = np.lexsort((chains.position, chains.chain))
    same = np.diff(chains.chain[order]) == 0
    return usual_tick(np.diff(time[order])[same] / np.diff(chains.position[order])[same])


def usual_tick(lengths: Array) -> float | None:
    """None unless nearly all agree, as those of working days do not. Months may differ by their few days."""
    usual = float(np.median(lengths)) if len(lengths) else 0.0
    if usual <= 0:
        return None
    month = YEAR // 12
    if (
        (months := round(usual / month))
        and np.ptp(lengths)
        and np.mean(np.abs(lengths / (months * month) - 1) < 0.1) >= REGULAR
    ):
        return months * month
    return usual if np.mean(np.isclose(lengths, usual, rtol=1e-3)) >= REGULAR else None
