"""Plain summaries of arrays. NaN marks a gap."""

import warnings
from collections.abc import Sequence

import numpy as np

from reportgen.records import Array


def gap_mean(values: Array, axis: int | None = None) -> Array:
    """The mean of the values that are there, or NaN where none is."""
    present = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return np.asarray(np.where(present, values, 0).sum(axis=axis) / present.sum(axis=axis))


def gap_median(values: Array, axis: int | None = None) -> Array:
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # a step may have no value at all
        return np.asarray(np.nanmedian(values, axis=axis))


def pooled_quantiles(values: Array, shares: Sequence[float] | Array, among: int) -> Array:
    """Each is the mean of that many values around the quantile, so that it is no single one's."""
    ordered, among = np.sort(values, axis=None), min(among, values.size)
    middles = np.floor(np.asarray(shares) * (len(ordered) - 1)).astype(int)
    runs = ordered[(middles - among // 2).clip(0, len(ordered) - among)[:, None] + np.arange(among)].astype("f8")
    return runs[:, 0] + (runs - runs[:, :1]).mean(axis=1)  # exact where all are equal


def group_means(codes: Array, values: Array) -> Array:
    """The mean of each group's values. `codes` has one group for each row of `values`."""
    totals, counts = group_totals(codes, values)
    return np.divide(totals, counts, out=np.full(len(totals), np.nan), where=counts > 0)


def group_totals(codes: Array, values: Array) -> tuple[Array, Array]:
    """The sum and the number of each group's values."""
    rows = values.reshape(len(values), -1)
    present = ~np.isnan(rows)
    sums = np.where(present, rows, 0).sum(axis=1, dtype="f8")
    return np.bincount(codes, sums), np.bincount(codes, present.sum(axis=1))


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
