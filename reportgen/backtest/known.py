"""The target's value at any moment for which some window holds it."""

from typing import TYPE_CHECKING

import numpy as np

from reportgen.backtest.timeline import series_step_key, step_keys
from reportgen.records import Array, Rows, record

if TYPE_CHECKING:
    from reportgen.backtest.backtest import Backtest


@record
class KnownValues:
    """A key counts steps within a series. Windows that cannot be placed in time each count as a series."""

    starts: Array  # (windows,) the key of each one's first forecast step
    keys: Array  # in order
    values: Array

    def at(self, keys: Array) -> Array:
        """In real units, and NaN where it is unknown."""
        if not len(self.keys):
            return np.full(keys.shape, np.nan)
        nearest = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        return np.where(self.keys[nearest] == keys, self.values[nearest], np.nan)

    def earlier(self, lag: int) -> Array:
        """For each value, the one that many steps before it."""
        values = np.roll(self.values, lag)
        broken = np.flatnonzero(np.roll(self.keys, lag) != self.keys - lag)
        values[broken] = self.at(self.keys[broken] - lag)
        return values

    def around(self, rows: Rows, offsets: Array) -> Array:
        """(windows, offsets): the values that many steps after each window's first forecast step."""
        starts, lowest = self.starts[rows], int(np.min(offsets))
        if not len(self.keys):
            return np.full((len(starts), len(offsets)), np.nan)
        # In an unbroken run of keys the others follow from the first, so only a window with a gap needs a search.
        firsts = np.searchsorted(self.keys, starts + lowest)
        width = int(np.max(offsets)) - lowest
        lasts = firsts + width
        broken = (lasts >= len(self.keys)) | (self.keys.take(lasts, mode="clip") != starts + lowest + width)
        values = self.values.take(firsts[:, None] + (offsets - lowest), mode="clip")
        nearest = self.keys.take(firsts, mode="clip") - starts - lowest
        values[broken] = np.nan
        broken &= (nearest >= 0) & (nearest <= width)  # the others have none of them
        distinct, back = np.unique(offsets, return_inverse=True)
        values[broken] = self.at(starts[broken, None] + distinct)[:, back]
        return values


def known_in_windows(backtest: Backtest) -> KnownValues:
    splits, gap = _keyed_splits(backtest), backtest.gap
    own_starts, parts = splits[0][1], []
    for split, starts in splits:
        if split.actual is not None:
            parts.append(_fresh(starts, split.actual))
        if split.history:
            # After a gap of unknown length, the past is put too far back to be paired with any target.
            before = split.lookback + (2**30 if gap is None else gap)
            parts.append(_fresh(starts - before, split.history(slice(None))))
    keys, values = map(np.concatenate, zip(*parts, strict=True)) if parts else (own_starts, own_starts * np.nan)
    distinct, first = np.unique(keys, return_index=True)
    return KnownValues(own_starts, distinct, values[first])


def _keyed_splits(test: Backtest) -> list[tuple[Backtest, Array]]:
    """The test and, if its times are of the same kind, training: each with the key of every window's first step."""
    timeline, train, splits = test.timeline, test.training, [test]
    if timeline.step_length and not timeline.unnamed_series:
        dated = train and train.timeline.dated and timeline.dated
        if train and dated and (train.timeline.names is None) == (timeline.names is None):
            splits.append(train)
        starts = step_keys([split.timeline for split in splits], timeline.step_length)
        # Several series with no names are not told apart.
        if timeline.names is not None or len(np.unique(starts[0])) == len(test):
            return list(zip(splits, starts, strict=True))
    if chains := timeline.chains:
        return [(test, series_step_key(chains.chain, chains.position))]
    return [(test, series_step_key(np.arange(len(test)), np.zeros(len(test), int)))]


def _fresh(starts: Array, values: Array) -> tuple[Array, Array]:
    """The keys and values of the steps that each window adds to the one before."""
    order, width = np.argsort(starts), values.shape[1]
    added = np.diff(starts[order], prepend=starts.min() - width)
    rows, steps = np.nonzero(np.arange(width) >= width - added[:, None])
    return starts[order[rows]] + steps, values[order[rows], steps]
