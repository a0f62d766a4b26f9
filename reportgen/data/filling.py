"""Stand-ins for missing inputs, for whatever only reads the values. A model never gets them in place of its NaN."""

import numpy as np

from reportgen.records import Array


def filled(values: Array, missing: Array, series: Array | None) -> Array:
    """A copy of one stream in which a gap has its window's last known value or, before any is known, the first.

    A window that lacks a feature altogether gets the median of its series, or else of all. Every stand-in is a value
    that occurs, so a flag stays a flag.
    """
    shape = len(values), -1, values.shape[-1]  # a static stream has one step
    result, missing = values.reshape(shape).copy(), missing.reshape(shape)
    codes = np.zeros(len(values), int) if series is None else np.unique(series, return_inverse=True)[1]
    for column in np.flatnonzero(missing.any(axis=(0, 1))):
        own, known = result[..., column], ~missing[..., column]
        steps = np.where(known, np.arange(known.shape[1]), known.argmax(axis=1)[:, None])
        own[...] = np.take_along_axis(own, np.maximum.accumulate(steps, axis=1), axis=1)
        if (empty := ~known.any(axis=1)).any():
            own[empty] = _medians(own[~empty, -1], codes[~empty], int(codes.max()) + 1)[codes[empty], None]
    return result.reshape(values.shape)


def _medians(values: Array, codes: Array, count: int) -> Array:
    """The lower median for each code. One without values gets that of all, or zero."""
    sizes = np.bincount(codes, minlength=count)
    medians = np.full(count, np.quantile(values, 0.5, method="lower") if len(values) else 0)
    middles = np.cumsum(sizes) - sizes + (sizes - 1) // 2
    medians[sizes > 0] = values[np.lexsort((values, codes))][middles[sizes > 0]]
    return medians
