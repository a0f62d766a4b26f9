"""Several series: each window is measured against its own, or a large shop's size would pass for a driver."""

import numpy as np

from reportgen.backtest.timeline import Timeline
from reportgen.records import Array
from reportgen.stats.summaries import group_means


class Series:
    """If most windows are the only one of their series, nothing varies within one, and all count as one series."""

    def __init__(self, timeline: Timeline) -> None:
        codes = timeline.series if timeline.unnamed_series else timeline.named_series()[1]
        self.several = bool(codes.any() and np.median(np.bincount(codes)[codes]) > 1)
        self.codes: Array = codes if self.several else np.zeros_like(codes)
        self.sizes = np.bincount(self.codes)
        self._sorted = np.argsort(self.codes, kind="stable")
        self._starts = np.cumsum(self.sizes) - self.sizes

    def rows(self, code: int) -> Array:
        return self._sorted[self._starts[code] : self._starts[code] + self.sizes[code]]

    def others(self, rows: Array, rng: np.random.Generator) -> Array:
        """For each window, a random other one of its series; itself if there is none."""
        codes = self.codes[rows]
        places = np.argsort(self._sorted)[rows] - self._starts[codes]
        moves = rng.integers(1, self.sizes[codes].clip(2))
        return self._sorted[self._starts[codes] + (places + moves) % self.sizes[codes]]

    def means(self, values: Array) -> Array:
        """For each window, the mean over its series of `values`, which has a row for each window."""
        return group_means(self.codes, values)[self.codes]

    def deviations(self, values: Array) -> Array:
        """For each window, the standard deviation over its series and any further axis."""
        flat = values.reshape(len(values), -1)
        level = flat.mean(axis=1, dtype="f8")
        return np.sqrt(self.means(flat.var(axis=1, dtype="f8") + np.square(level - self.means(level))))

    def standardised(self, values: Array) -> Array:
        """Standardise within each series. A spread that is only rounding counts as none."""
        deviation, level = self.deviations(values), self.means(values)
        return (values - level) / np.where(deviation > 1e-6 * np.abs(level), deviation, np.inf)

    def only_between(self, values: Array) -> bool:
        """Whether they differ between series, but never between two windows of one."""
        if not self.several:
            return False
        firsts = values[self._sorted[self._starts]]
        return bool(np.ptp(firsts, axis=0).any() and (values == firsts[self.codes]).all())
