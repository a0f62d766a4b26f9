"""Hashes of runs of values, by which windows that repeat each other's data are found.

A run's hash is the sum of its values' hashes, the nth weighted by the nth power of BASE, in arithmetic that wraps at
2**64. So a run that starts k places later has the same hash, times BASE**k.
"""

import numpy as np

from reportgen.records import Array

BASE = np.uint64(0x9E3779B97F4A7C15)  # any large odd number


def powers(count: int) -> Array:
    """BASE to the power of 1, 2, 3 and so on."""
    return np.cumprod(np.full(count, BASE))


def hash_last_axis(values: Array) -> Array:
    """Of the bits of floats."""
    bits = values.view(f"u{values.itemsize}")
    bits = bits if values.itemsize == 4 else bits ^ (bits >> np.uint64(32))  # or a product would lose the high ones
    hashes = np.einsum("...f,f->...", bits, powers(values.shape[-1]), dtype=np.uint64)
    return hashes ^ (hashes >> np.uint64(29))  # so that hashes of hashes are not linear in the values


def bends(values: Array) -> Array:
    """Each change along axis 1, as a share of itself and the one before. Shifting or scaling a window keeps these."""
    changes = np.diff(values, axis=1)
    sizes = np.abs(changes[:, 1:]) + np.abs(changes[:, :-1])
    return np.divide(changes[:, 1:], sizes, out=np.zeros_like(sizes), where=sizes > 0)


def rounded(values: Array, resolution: float) -> Array:
    """Whole numbers, as float32, that rounding errors seldom change. The odd offset keeps 0 and 1/2 off the edges."""
    return np.floor(values / resolution + 0.382).astype("f4") + np.float32(0)  # adding zero turns -0 into 0
