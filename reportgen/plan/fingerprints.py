"""Hashes of runs of values, by which windows that repeat each other's data are found.

A run's hash is the sum of its values' hashes, the nth weighted by the nth power of BASE, in arithmetic that wraps at
2**64. So a run that starts k places later has the same hash, times BASE**k.
"""

import numpy as np

from reportgen.results.common import Array

BASE = np.uint64(0x9E3779B97F4A7C15)  # any large odd number


def powers(count: int) -> Array:
    """BASE to the power of 1, 2, 3 and so on."""
    return np.cumprod(np.full(count, BASE))


def hash_last_axis(values: Array) -> Array:
    """Of the bits of float32 values."""
    hashes = np.einsum("...f,f->...", values.view(np.uint32), powers(values.shape[-1]), dtype=np.uint64)
    return hashes ^ (hashes >> np.uint64(29))  # so that hashes of hashes are not linear in the values
