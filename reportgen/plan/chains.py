"""Which windows continue each other. Files are often shuffled and undated, so this reads it from the values."""

import numpy as np

from reportgen.plan.fingerprints import hash_last_axis, powers
from reportgen.results.common import Array, record

MOSTLY = 0.5  # share of windows that must have a successor
NEARLY_ALL = 0.98  # at which the search stops: each series' last window has none


@record
class Chains:
    """Runs of windows in which each one's past continues the previous one's."""

    chain: Array  # (windows,) id
    position: Array  # (windows,) place in the chain
    stride: float  # usual number of steps from one window to the next


def find_chains(past: Array) -> Chains | None:
    """None if most windows overlap no other."""
    following, strides = _successors(hash_last_axis(past))
    if np.mean(following >= 0) < MOSTLY:
        return None
    count = len(past)
    chain, position = np.full(count, -1), np.zeros(count)
    for start in np.argsort(np.isin(np.arange(count), following), kind="stable"):  # those with no predecessor first
        window, place = start, 0
        while window >= 0 and chain[window] < 0:
            chain[window], position[window] = start, place
            window, place = following[window], place + 1
    return Chains(chain, position, float(np.mean(strides[following >= 0])))


def _successors(steps: Array) -> tuple[Array, Array]:
    """For each window, the one whose first steps are its last, or -1, and how many steps later that one starts."""
    count, lookback = steps.shape
    weights = powers(lookback)
    openings = np.cumsum(steps * weights, axis=1)  # column n is the hash of the first n + 1 steps
    following, strides = np.full(count, -1), np.zeros(count)
    shortest_overlap = max(2, lookback // 4)
    for stride in range(1, lookback - shortest_overlap + 1):
        unlinked = np.flatnonzero(following < 0)
        if len(unlinked) <= (1 - NEARLY_ALL) * count:
            break
        endings = openings[unlinked, -1] - openings[unlinked, stride - 1]
        moved_openings = openings[:, lookback - stride - 1] * weights[stride - 1]
        known, owners, repeats = np.unique(moved_openings, return_index=True, return_counts=True)
        nearest = np.searchsorted(known, endings).clip(max=len(known) - 1)
        linked = (known[nearest] == endings) & (repeats[nearest] == 1) & (owners[nearest] != unlinked)
        following[unlinked[linked]], strides[unlinked[linked]] = owners[nearest[linked]], stride
    return following, strides
