"""Which windows continue each other. Files are often shuffled and undated, so this reads it from the values."""

import numpy as np

from reportgen.backtest.fingerprints import bends, hash_last_axis, powers, rounded
from reportgen.records import Array, record
from reportgen.stats.sampling import evenly

MOSTLY = 0.5  # share of windows that must have a successor
NEARLY_ALL = 0.98  # at which the search stops: each series' last window has none
MIN_SHAPE = 8  # past steps: a shorter window's shape could match by chance
SHAPE_RESOLUTION = 1 / 64
LOOSE_STRIDES, LOOSE_OVERLAP, LOOSE_SIMILARITY = (1, 2, 3, 4, 6, 7, 8, 12, 24), 12, 0.995
CHUNK_CELLS = 2**22


@record
class Chains:
    """Runs of windows in which each one's past continues the previous one's."""

    chain: Array  # (windows,) id
    position: Array  # (windows,) steps since the chain's first window
    stride: float  # usual number of steps from one window to the next
    by_shape: bool  # the windows were each scaled on their own, so only their shapes continue each other


def find_chains(past: Array) -> Chains | None:
    """None if most windows overlap no other."""
    for by_shape in (False, True):
        if by_shape and past.shape[1] < MIN_SHAPE:
            break
        parts = np.array_split(past, past.size // CHUNK_CELLS + 1)
        steps = [hash_last_axis(rounded(bends(part), SHAPE_RESOLUTION) if by_shape else part) for part in parts]
        following, strides = _successors(np.concatenate(steps), MIN_SHAPE - 4 if by_shape else 0)
        if np.mean(following >= 0) >= MOSTLY:
            return Chains(*_follow(following, strides), float(np.mean(strides[following >= 0])), by_shape)
    return None


def _follow(following: Array, strides: Array) -> tuple[Array, Array]:
    count = len(following)
    chain, position = np.full(count, -1), np.zeros(count, int)
    for start in np.argsort(np.isin(np.arange(count), following), kind="stable"):  # those with no predecessor first
        window, place = start, 0
        while window >= 0 and chain[window] < 0:
            chain[window], position[window] = start, place
            window, place = following[window], place + strides[window]
    return chain, position


def shortest_overlap(lookback: int) -> int:
    """The fewest shared steps by which two windows are known to continue each other."""
    return max(2, lookback // 4)


def _successors(steps: Array, least_overlap: int) -> tuple[Array, Array]:
    """For each window, the one whose first steps are its last, or -1, and how many steps later that one starts."""
    count, lookback = steps.shape
    weights = powers(lookback)
    openings = np.cumsum(steps * weights, axis=1)  # column n is the hash of the first n + 1 steps
    following, strides = np.full(count, -1), np.zeros(count, int)
    held = np.cumprod(steps[:, ::-1] == steps[:, -1:], axis=1).sum(axis=1)  # last steps that are all the same
    for stride in range(1, lookback - max(least_overlap, shortest_overlap(lookback)) + 1):
        unlinked = np.flatnonzero(following < 0)
        if len(unlinked) <= (1 - NEARLY_ALL) * count:
            break
        endings = openings[unlinked, -1] - openings[unlinked, stride - 1]
        moved_openings = openings[:, lookback - stride - 1] * weights[stride - 1]
        known, owners, repeats = np.unique(moved_openings, return_index=True, return_counts=True)
        nearest = np.searchsorted(known, endings).clip(max=len(known) - 1)
        linked = (known[nearest] == endings) & (repeats[nearest] == 1) & (owners[nearest] != unlinked)
        linked &= held[unlinked] < lookback - stride  # one held value overlaps itself at any stride
        following[unlinked[linked]], strides[unlinked[linked]] = owners[nearest[linked]], stride
    return following, strides


def overlaps_loosely(past: Array) -> bool:
    """Whether most windows have another that nearly continues them, as after rounding. Their order stays unknown."""
    liveliest = past[evenly(len(past), 256)].std(axis=1).mean(axis=0).argmax()
    changes = np.diff(past[:, :, liveliest], axis=1)
    rows = evenly(len(past), 32)
    found = np.zeros(len(rows), bool)
    for stride in LOOSE_STRIDES:
        if changes.shape[1] - stride < LOOSE_OVERLAP:
            break
        endings, openings = (
            part / np.linalg.norm(part, axis=1, keepdims=True).clip(1e-30)
            for part in (changes[rows, stride:], changes[:, :-stride])
        )
        matches = (endings @ openings.T > LOOSE_SIMILARITY).sum(axis=1)
        # A shape that very many windows have, such as a clock's or a lone spike's, is no sign of overlap.
        rich = (changes[rows, stride:] != 0).sum(axis=1) >= LOOSE_OVERLAP
        found |= rich & (matches > 0) & (matches <= 2)
    return bool(found.mean() >= MOSTLY)
