"""Plain summaries of arrays. NaN marks a gap."""

from collections.abc import Sequence

import numpy as np

from reportgen.records import Array, record


@record
class Sums:
    """For each row, the sum and the number of the values that are there."""

    totals: Array
    counts: Array

    def __sub__(self, other: Sums) -> Sums:
        """Of values that have the same gaps."""
        return Sums(self.totals - other.totals, self.counts)

    def divided(self, divisors: Array) -> Sums:
        """A row whose divisor is NaN becomes a gap."""
        known = ~np.isnan(divisors)
        return Sums(np.where(known, self.totals / divisors, 0), self.counts * known)


def row_sums(values: Array | Sums) -> Sums:
    if isinstance(values, Sums):
        return values
    rows = values.reshape(len(values), -1)
    totals, counts = np.einsum("ij->i", rows, dtype="f8"), np.full(len(rows), rows.shape[1])
    if len(gapped := np.flatnonzero(np.isnan(totals))):  # only these need a second look
        own = rows[gapped]
        absent = np.isnan(own)
        np.putmask(own, absent, 0)
        totals[gapped] = np.einsum("ij->i", own, dtype="f8")
        counts[gapped] -= np.einsum("ij->i", absent, dtype="i8")
    return Sums(totals, counts)


def stretch_sums(values: Array, lows: Array, highs: Array) -> Sums:
    """Of each stretch `low:high` of a row of values."""
    present = np.append(~np.isnan(values), False)
    edges, filled = np.column_stack([lows, highs]).ravel(), highs > lows
    parts = (np.where(present, np.append(values, 0), 0), present)
    return Sums(*(np.where(filled, np.add.reduceat(own, edges, dtype="f8")[::2], 0) for own in parts))


def gap_mean(values: Array, axis: int | None = None) -> Array:
    """The mean of the values that are there, or NaN where none is."""
    with np.errstate(invalid="ignore"):
        if axis is None and values.ndim == 2 and values.size:
            sums = row_sums(values)
            return np.asarray(sums.totals.sum() / sums.counts.sum())
        if values.size and not np.isnan(totals := values.sum(axis=axis)).any():
            return np.asarray(totals / (values.size // np.size(totals)))
        present = ~np.isnan(values)
        return np.asarray(np.where(present, values, 0).sum(axis=axis) / present.sum(axis=axis))


def dense_codes(keys: Array) -> tuple[Array, Array]:
    """Each whole number's rank among the distinct ones, and those. Unless they are sparse, nothing is sorted."""
    low, high = int(keys.min()), int(keys.max())
    if high - low > 8 * len(keys):
        distinct, codes = np.unique(keys, return_inverse=True)
        return codes, distinct
    offsets, present = keys - low, np.zeros(high - low + 1, bool)
    present[offsets] = True
    if present.all():
        return offsets, np.arange(low, high + 1)
    return (np.cumsum(present) - 1)[offsets], np.flatnonzero(present) + low


def gap_median(values: Array, axis: int | None = None) -> Array:
    """By one sort, which puts the gaps last. NumPy's own takes many times as long over short rows."""
    ordered = np.sort(values.ravel() if axis is None else np.moveaxis(values, axis, -1))
    if not ordered.shape[-1]:
        return np.full(ordered.shape[:-1], np.nan)
    counts = np.sum(~np.isnan(ordered), axis=-1, keepdims=True)
    return np.take_along_axis(ordered, np.concatenate([(counts - 1) // 2, counts // 2], axis=-1), -1).mean(axis=-1)


def pooled_quantiles(values: Array, shares: Sequence[float] | Array, among: int) -> Array:
    """Each is the mean of that many values around the quantile, so that it is no single one's."""
    ordered, among = np.sort(values, axis=None), min(among, values.size)
    middles = np.floor(np.asarray(shares) * (len(ordered) - 1)).astype(int)
    runs = ordered[(middles - among // 2).clip(0, len(ordered) - among)[:, None] + np.arange(among)].astype("f8")
    return runs[:, 0] + (runs - runs[:, :1]).mean(axis=1)  # exact where all are equal


def group_means(codes: Array, values: Array | Sums) -> Array:
    """The mean of each group's values. `codes` has one group for each row of `values`."""
    totals, counts = group_totals(codes, values)
    return np.divide(totals, counts, out=np.full(len(totals), np.nan), where=counts > 0)


def group_totals(codes: Array, values: Array | Sums) -> tuple[Array, Array]:
    """The sum and the number of each group's values."""
    sums = row_sums(values)
    return np.bincount(codes, sums.totals), np.bincount(codes, sums.counts)


def mean_difference(values: Array) -> float:
    """Gini's mean difference: the mean |difference| between two rows in the same column, from the sorted values."""
    counts = np.sum(~np.isnan(values), axis=0)
    if not (pairs := np.sum(counts * (counts - 1.0)) / 2):
        return 0.0
    gaps = np.nan_to_num(np.diff(np.sort(values, axis=0), axis=0))
    below = np.arange(1, len(values), dtype="f8")[:, None]
    return float(np.sum(gaps * below * (counts - below)) / pairs)


def cosine_similarity(first: Array, second: Array) -> float:
    first, second = (np.nan_to_num(values.ravel().astype("f8"), posinf=0, neginf=0) for values in (first, second))
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second) or 1))
