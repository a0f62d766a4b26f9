"""Every interval and p-value over blocks of windows.

Neighbouring windows share their data, so only whole blocks of them count as independent. Each statistic here is a
ratio of two sums over blocks, such as total error over the number of forecasts. Its standard error comes from leaving
out one block at a time, is widened as far as the blocks drift together, and is read against Student's t.
"""

import numpy as np
from scipy import special

from reportgen.records import Array
from reportgen.stats.estimate import Estimate
from reportgen.stats.lingering import widening
from reportgen.stats.summaries import Sums, dense_codes, group_totals

MIN_BLOCKS = 2.5  # three, allowing for unequal sizes
MAX_BLOCKS = 64  # more would add little
MAX_SLICE_BLOCKS = 192  # a slice fills only some of them
MIN_WINDOWS = 30
SURVIVES_DRIFT = 0.075  # p-value


def effective_blocks(sizes: Array) -> Array:
    """The number of equal blocks that would carry as much information as those of the last axis (Kish)."""
    return np.square(sizes.sum(axis=-1, dtype="f8")) / np.square(sizes, dtype="f8").sum(axis=-1)


def renumbered(blocks: Array, most: int) -> Array:
    """The same blocks, numbered from 0, with neighbours merged if there are too many."""
    ranks = dense_codes(blocks)[0]
    count = int(ranks.max()) + 1
    return ranks * min(count, most) // count


def ratio(top: Array, bottom: Array) -> tuple[Array, Array]:
    """Sum over sum along the last axis, and each block's influence: how much leaving it out would change that."""
    total = bottom.sum(axis=-1, keepdims=True)
    value = top.sum(axis=-1, keepdims=True) / total
    return value[..., 0], (top - value * bottom) / np.maximum(total - bottom, 1e-9 * total)


def standard_error(influence: Array, blocks: Array) -> tuple[Array, Array]:
    """With its degrees of freedom, given the effective number of blocks."""
    factor, freedom = widening(influence)
    return factor * np.linalg.norm(influence, axis=-1), np.minimum(freedom, blocks - 1).clip(1)


def upper_tail(excess: Array, influence: Array, blocks: Array) -> Array:
    """The one-sided p-value of so large an excess."""
    error, freedom = standard_error(influence, blocks)
    with np.errstate(divide="ignore", invalid="ignore"):
        return special.stdtr(freedom, -np.nan_to_num(excess / error))


def searched_tail(excess: Array, influence: Array, blocks: Array, sides: int = 1) -> Array:
    """The p-value of one of many slices. Allowing in full both for their number and for slow drift would hide nearly
    any, so drift is allowed for first, as if that slice were the only one, and only then are the blocks taken as
    unrelated.
    """
    alone = np.minimum(sides * upper_tail(excess, influence, blocks), 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        unrelated = special.stdtr(blocks - 1, -np.nan_to_num(excess / np.linalg.norm(influence, axis=-1)))
    return np.where(alone <= SURVIVES_DRIFT, sides * unrelated, alone)


def _mean(totals: Array, sizes: Array) -> tuple[Array, Array]:
    """A ratio with Tukey's factor, which gives the standard error of the blocks' means where they are equal.

    The search for weak slices goes without the factor: a slice's few, unequal blocks need the wider error.
    """
    value, influence = ratio(totals[sizes > 0], sizes[sizes > 0])
    return value, influence * np.sqrt(1 - 1 / len(influence))


def interval(totals: Array, sizes: Array) -> Estimate:
    """The mean, given each block's total and size, with its 95% interval."""
    value, influence = _mean(totals, sizes)
    error, freedom = standard_error(influence, effective_blocks(sizes))
    half = special.stdtrit(freedom, 0.975) * error
    return Estimate(float(value), float(value - half), float(value + half))


class Blocks:
    """The blocks of some windows. `values` have a row for each of those windows, and NaN for a gap."""

    def __init__(self, blocks: Array) -> None:
        self._codes = renumbered(blocks, MAX_BLOCKS)
        self.count = int(self._codes.max()) + 1
        self.enough = self._enough(np.bincount(self._codes))

    def mean(self, values: Array | Sums, floor: float = -np.inf) -> Estimate:
        totals, sizes = group_totals(self._codes, values)
        if not self._enough(sizes):
            return Estimate(float(totals.sum() / sizes.sum()))
        estimate = interval(totals, sizes)
        low, high = np.maximum(estimate.bounds(), floor).tolist()
        return Estimate(estimate.value, min(low, estimate.value), max(high, estimate.value))

    def share(self, values: Array) -> Estimate:
        """A mean of zeros and ones. Near either, the blocks differ little, so the interval is taken in log-odds too."""
        plain = self.mean(values, floor=0)
        if plain.low is None or plain.high is None or not 0 < plain.value < 1:
            return plain
        half = (plain.high - plain.value) / (plain.value * (1 - plain.value))
        low, high = special.expit(special.logit(plain.value) + np.array([-half, half])).tolist()
        return Estimate(plain.value, min(low, plain.low), min(max(high, plain.high), 1))

    def ratio(self, top: Array | Sums, bottom: Array | Sums) -> Estimate:
        """Total over total. Where both rise and fall together, it is more certain than either."""
        (tops, sizes), bottoms = group_totals(self._codes, top), group_totals(self._codes, bottom)[0]
        value = float(tops.sum() / bottoms.sum())
        if not self._enough(sizes):
            return Estimate(value)
        half = np.ptp(interval(tops - value * bottoms, sizes).bounds()) / 2 * sizes.sum() / bottoms.sum()
        return Estimate(value, float(value - half), float(value + half))

    def p_value(self, values: Array | Sums, expected: float) -> float:
        """Two-sided, for a mean as far from `expected`. NaN if there are too few blocks."""
        totals, sizes = group_totals(self._codes, values)
        if not self._enough(sizes):
            return np.nan
        value, influence = _mean(totals, sizes)
        return float(2 * upper_tail(np.abs(value - expected), influence, effective_blocks(sizes)))

    def _enough(self, sizes: Array) -> bool:
        if min(len(self._codes), sizes.sum()) < MIN_WINDOWS:
            return False
        return bool(effective_blocks(sizes) >= MIN_BLOCKS)
