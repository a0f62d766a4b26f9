"""The windows in order of time, and runs of consecutive ones."""

import numpy as np

from reportgen.backtest.chains import Chains, find_chains, overlaps_loosely
from reportgen.data.frequency import MONTH
from reportgen.records import Array, record
from reportgen.stats.summaries import dense_codes

ONE_RUN = 0.95  # share of the windows
REGULAR = 0.95  # share of the windows whose times must agree on the length of a step


@record
class Timeline:
    """Lengths of time are in seconds if the windows are dated."""

    names: Array | None  # (windows,) of the series, as given
    starts: Array | None  # (windows,) time of the first forecast step, as dates or as numbers
    series: Array  # (windows,) code of the series or, if the windows are undated, of the run that their values show
    order: Array  # window indices, series by series, oldest first
    spacing: float | None  # usual time between consecutive windows of a series
    step_length: float | None
    overlap: int  # consecutive windows that share data; 1 if none do
    sharing: int  # consecutive windows that share a target
    chains: Chains | None
    unnamed_series: bool  # there are several, and only the values tell them apart
    naming: tuple[list[str], Array]  # the distinct names, and each window's index among them

    @property
    def dated(self) -> bool:
        return is_dated(self.starts)

    @property
    def time(self) -> Array | None:
        """The starts, as numbers."""
        return None if self.starts is None else self.starts.astype("f8")

    @property
    def hidden_overlap(self) -> bool:
        """Undated windows overlap, but could not be put in order."""
        return self.overlap > 1 and self.starts is None and not self.chains

    def named_series(self) -> tuple[list[str], Array]:
        """The names that were given, and each window's index among them."""
        return self.naming

    def neighbours(self, hop: int = 1) -> tuple[Array, Array]:
        """Windows, and the ones that many later in their series."""
        earlier, later = self.order[:-hop], self.order[hop:]
        same = self.series[earlier] == self.series[later]
        return earlier[same], later[same]

    def positions(self) -> Array | None:
        """(windows,) numbers that grow with time, if the windows' order is known across all of them."""
        if self.starts is None and self.chains and np.bincount(self.series).max() >= ONE_RUN * len(self.series):
            return self.chains.position.astype("f8")
        return self.time

    def elapsed(self, window_steps: int) -> Array:
        """(windows,) steps since the first, or fewer. Windows that show no order are taken in that of their file."""
        if (time := self.time) is not None and (step := self.step_length or self.spacing):
            return (time - time.min()) / step
        if time is not None:
            return np.unique(time, return_inverse=True)[1].astype("f8")
        if self.chains:
            return self.chains.position.astype("f8")
        series, places = self.series[self.order], np.empty(len(self.order))
        places[self.order] = np.arange(len(series)) - np.searchsorted(series, series)
        return places * window_steps

    def blocks_by_period(self, length: int) -> Array:
        """Series that cover the same dates share their weather and holidays, so they share their blocks."""
        time, spacing = self.time, self.spacing
        if time is not None and spacing is None:  # each series has one window
            return np.unique(time, return_inverse=True)[1]
        if time is None and (chains := self.chains) and np.ptp(np.bincount(chains.chain)) == 0:
            time, spacing = chains.position.astype("f8"), chains.stride  # equal runs probably share their dates
        if time is None or spacing is None:
            return self.blocks_by_series(length)
        elapsed = time - time.min()
        span = elapsed.max() + spacing
        count = max(1, round(span / spacing) // length)
        return np.asarray((elapsed + spacing / 2) / span * count, int)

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
        if (time := self.time) is None:
            return True
        _, firsts, codes = np.unique(time, return_index=True, return_inverse=True)
        return bool((blocks[firsts][codes] == blocks).all())


def is_dated(times: Array | None) -> bool:
    return times is not None and times.dtype.kind == "M"


def arrange(
    count: int,
    horizon: int,
    *,
    names: Array | tuple[Array, Array] | None = None,
    starts: Array | None = None,
    step_length: float | None = None,
    past: Array | None = None,
) -> Timeline:
    """The timeline of `count` windows. Their `past` inputs can show what their names and times leave open.

    `names` are each window's or, which spares sorting them, some names in order and each window's index among those.
    """
    distinct, series = np.array([""]), np.zeros(count, int)
    if isinstance(names, tuple):
        series, used = dense_codes(names[1])
        distinct = names[0][used]
        names = distinct[series]
    elif names is not None:
        distinct, series = np.unique(names, return_inverse=True)
    naming = distinct.tolist(), series
    time = None if starts is None else starts.astype("f8")
    chains = None if past is None else find_chains(past)
    position = np.arange(count) if time is None else time
    unnamed = False
    if chains and time is None:
        series, position = chains.chain, chains.position
    elif chains and names is None and 2 * len(np.unique(position)) <= count:  # times that repeat show several series
        series, unnamed = np.unique(chains.chain, return_inverse=True)[1], True
    order = np.lexsort((position, series))

    spacing = None
    if time is not None:
        spacings = np.diff(time[order])[np.diff(series[order]) == 0]
        spacing = float(np.median(spacings[spacings > 0])) if (spacings > 0).any() else None
        if chains and not step_length:
            step_length = _step_length(chains, time)

    stride = chains.stride if chains else np.inf
    if spacing and step_length:
        stride = spacing / step_length
    lookback = 0 if past is None else past.shape[1]
    overlap, sharing = (max(1, int(np.ceil(round(steps / stride, 1)))) for steps in (lookback + horizon, horizon))
    if past is not None and time is None and not chains and overlaps_loosely(past):
        overlap = sharing = count  # any window may overlap any other, which leaves no blocks and no intervals
    return Timeline(names, starts, series, order, spacing, step_length, overlap, sharing, chains, unnamed, naming)


def _step_length(chains: Chains, time: Array) -> float | None:
    order = np.lexsort((chains.position, chains.chain))
    same = np.diff(chains.chain[order]) == 0
    return usual_length(np.diff(time[order])[same] / np.diff(chains.position[order])[same])


def usual_length(lengths: Array) -> float | None:
    """None unless nearly all agree, as those of working days do not. Months may differ by their few days."""
    usual = float(np.median(lengths)) if len(lengths) else 0.0
    if usual <= 0:
        return None
    whole_months = round(usual / MONTH) * MONTH
    if whole_months and np.ptp(lengths) and np.mean(np.abs(lengths / whole_months - 1) < 0.1) >= REGULAR:
        return whole_months
    return usual if np.mean(np.isclose(lengths, usual, rtol=1e-3)) >= REGULAR else None


def step_keys(timelines: list[Timeline], step_length: float, *, by_series: bool = True) -> list[Array]:
    """For each timeline, (windows,) whole numbers that count steps. Equal ones mean the same series and time."""
    times = [time for timeline in timelines if (time := timeline.time) is not None]
    steps = [np.round((time - times[0][0]) / step_length).astype("i8") for time in times]
    names = [timeline.names for timeline in timelines if timeline.names is not None]
    if not by_series or len(names) < len(timelines):
        return steps
    every = np.unique(np.concatenate(names))
    return [series_step_key(np.searchsorted(every, own), counts) for own, counts in zip(names, steps, strict=True)]


def series_step_key(series: Array, steps: Array) -> Array:
    """One number for both, with the series so far apart that no lag leads from one to another."""
    return (series.astype("i8") << 40) + steps
