"""95% intervals for a mean over windows, by resampling whole blocks of them."""

import numpy as np
from scipy import special

from reportgen.results.common import Array, Estimate

DRAWS = 999
MIN_BLOCKS = 7.5  # eight, allowing for unequal sizes
MAX_BLOCKS = 500  # more are merged: they would cost memory and add nothing
MIN_WINDOWS = 30


def effective_blocks(blocks: Array) -> float:
    """The number of equal blocks that would carry as much information (Kish)."""
    sizes = np.unique(blocks, return_counts=True)[1].astype(float)
    return float(sizes.sum() ** 2 / np.square(sizes).sum())


class Bootstrap:
    def __init__(self, blocks: Array, rng: np.random.Generator) -> None:
        ranks = np.unique(blocks, return_inverse=True)[1]
        self.count = min(int(ranks.max()) + 1, MAX_BLOCKS)
        self._blocks = ranks * self.count // (ranks.max() + 1)
        effective = effective_blocks(self._blocks)
        self.enough = len(blocks) >= MIN_WINDOWS and effective >= MIN_BLOCKS - 1  # a sample is less even
        draws = rng.multinomial(self.count, np.full(self.count, 1 / self.count), DRAWS)
        self._weights = draws / (draws @ np.bincount(self._blocks))[:, None]
        # With few blocks, plain percentiles are too narrow, as a normal interval is beside Student's.
        freedom = self._freedom = max(effective - 1, 1)
        self._widen = special.stdtrit(freedom, 0.975) / special.ndtri(0.975) * np.sqrt((freedom + 1) / freedom)

    def mean(self, values: Array, floor: float = -np.inf, ceiling: float = np.inf) -> Estimate:
        """`values` has one number a window."""
        mean = float(np.mean(values, dtype="f8"))
        if not self.enough:
            return Estimate(mean)
        percentiles = np.percentile(self._weights @ np.bincount(self._blocks, values), [2.5, 97.5])
        low, high = np.clip(mean + (percentiles - mean) * self._widen, floor, ceiling)
        return Estimate(mean, min(float(low), mean), max(float(high), mean))

    def p_value(self, values: Array, expected: float) -> float:
        """Two-sided, for a mean as far from `expected`. NaN if there are too few blocks."""
        if not self.enough:
            return np.nan
        error = np.std(self._weights @ np.bincount(self._blocks, values)) * np.sqrt(1 + 1 / self._freedom)
        return float(2 * special.stdtr(self._freedom, -abs(values.mean() - expected) / max(error, 1e-12)))
