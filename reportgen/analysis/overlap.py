"""Which windows repeat each other's data. Files are often shuffled and undated, so this reads it from the values."""

import numpy as np

from reportgen.probe import Inputs
from reportgen.results.common import Array, record

BASE = np.uint64(0x9E3779B97F4A7C15)  # any large odd number; the arithmetic wraps


@record
class Chains:
    """Runs of windows in which each one's past continues the previous one's."""

    chain: Array  # (windows,) id
    position: Array  # (windows,) place in the chain
    stride: float  # usual number of steps from one window to the next


def _powers(count: int) -> Array:
    return np.cumprod(np.full(count, BASE))


def _hash_last_axis(values: Array) -> Array:
    hashes = np.einsum("...f,f->...", values.view(np.uint32), _powers(values.shape[-1]), dtype=np.uint64)
    return np.asarray(hashes ^ (hashes >> np.uint64(29)))


def count_shared(windows: Inputs, others: Inputs) -> int:
    """How many of `windows` have exactly the inputs of one of `others`."""

    def fingerprints(inputs: Inputs) -> Array:
        parts = [_hash_last_axis(values.reshape(len(values), values[0].size)) for values in inputs.values()]
        return np.asarray(np.stack(parts, axis=1) @ _powers(len(parts)))

    return int(np.isin(fingerprints(windows), fingerprints(others)).sum())


def find_chains(past: Array) -> Chains | None:
    """None if most windows overlap no other."""
    count, lookback, _ = past.shape
    powers = _powers(lookback)
    prefixes = np.cumsum(_hash_last_axis(past) * powers, axis=1)
    following, strides = np.full(count, -1), np.zeros(count)
    for shift in range(1, lookback - max(2, lookback // 4) + 1):
        open_ends = np.flatnonzero(following < 0)
        if len(open_ends) <= count // 50:
            break
        heads, owners, repeats = np.unique(
            prefixes[:, lookback - shift - 1] * powers[shift - 1], return_index=True, return_counts=True
        )
        tails = prefixes[open_ends, -1] - prefixes[open_ends, shift - 1]
        nearest = np.searchsorted(heads, tails).clip(max=len(heads) - 1)
        linked = (heads[nearest] == tails) & (repeats[nearest] == 1) & (owners[nearest] != open_ends)
        following[open_ends[linked]], strides[open_ends[linked]] = owners[nearest[linked]], shift
    if np.mean(following >= 0) < 0.5:
        return None

    chain, position = np.full(count, -1), np.zeros(count)
    for start in np.argsort(np.isin(np.arange(count), following), kind="stable"):  # those with no predecessor first
        window, place = start, 0
        while window >= 0 and chain[window] < 0:
            chain[window], position[window] = start, place
            window, place = following[window], place + 1
    return Chains(chain, position, float(np.mean(strides[following >= 0])))
