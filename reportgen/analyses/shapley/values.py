"""Shapley values of one forecast, against real windows.

A coalition takes some players' values from the explained window, and the rest from a reference window. Any order of
the players leads from the reference window's forecast to the explained one, so the parts always add up.
"""

from collections.abc import Callable
from math import comb

import numpy as np

from reportgen.records import Array, record

Play = Callable[[Array, Array], Array]
"""(trials, horizon) forecasts, given each trial's reference window and its coalition, a mask over the players."""

ORDERS = 256  # at the least, each also reversed
EXACT_TRIALS = 2048


@record
class ShapleyValues:
    by_window: Array  # (reference windows, players, horizon)
    noise: Array  # (rounds, reference windows, players, horizon) how each sampled order differs from that
    exact: bool


def shapley_values(play: Play, starts: Array, end: Array, differing: Array, rng: np.random.Generator) -> ShapleyValues:
    """`starts` are the reference windows' own forecasts, and `differing` (windows, players) where they differ."""
    count, players = differing.shape
    rounds = int(np.ceil(ORDERS / count))

    def worth(coalitions: Array) -> Array:
        """(..., reference windows, players) to (..., reference windows, horizon), asking once for each that is new."""
        windows = np.broadcast_to(np.arange(count), coalitions.shape[:-1]).ravel()
        taken = (coalitions & differing).reshape(-1, players)
        keys = windows * 2**players + taken @ 2 ** np.arange(players)
        _, firsts, back = np.unique(keys, return_index=True, return_inverse=True)
        windows, taken = windows[firsts], taken[firsts]
        whole = (taken == differing[windows]).all(axis=1)
        found, mixed = np.where(whole[:, None], end, starts[windows]), taken.any(axis=1) & ~whole
        found[mixed] = play(windows[mixed], taken[mixed])
        return found[back].reshape(*coalitions.shape[:-1], -1)

    if count * 2**players <= max(EXACT_TRIALS, 2 * rounds * count * players):
        subsets = np.arange(2**players)[:, None] // 2 ** np.arange(players) % 2 == 1
        values = worth(np.broadcast_to(subsets[:, None], (len(subsets), count, players)))
        by_window = np.einsum("sp,swh->wph", _weights(subsets), values)
        return ShapleyValues(by_window, np.zeros((1, *by_window.shape)), exact=True)

    # An order and its reverse together are exact for players that act alone or in pairs.
    places = rng.permuted(np.broadcast_to(np.arange(players), (rounds, count, players)), axis=2)
    places = np.stack([places, players - 1 - places])
    gains = np.diff(worth(places < np.arange(players + 1).reshape(-1, 1, 1, 1, 1)), axis=0)
    by_round = np.take_along_axis(np.moveaxis(gains, 0, -2), places[..., None], axis=-2).mean(axis=0)
    return ShapleyValues(by_round.mean(axis=0), by_round - by_round.mean(axis=0), exact=False)


def _weights(subsets: Array) -> Array:
    """(subsets, players): how much a coalition's worth counts for each player, or against it if it is not a member."""
    players = subsets.shape[1]
    by_size = np.array([1 / (players * comb(players - 1, others)) for others in range(players)])
    return np.where(subsets, 1, -1) * by_size[subsets.sum(axis=1, keepdims=True) - subsets]


def standard_error(by_window: Array, noise: Array, *, exact: bool, population: int) -> Array:
    """The error of the mean, as for sampling in two stages: the reference windows, then the orders within each."""
    rounds, count = noise.shape[:2]
    drawn = count / population
    between = by_window.var(axis=0, ddof=1) if count > 1 else np.zeros(by_window.shape[1:])
    # With one order for a window, the two kinds of noise cannot be told apart, and their sum stands for both.
    within = 0 if exact else between
    if rounds > 1:
        within = np.square(noise).mean(axis=(0, 1)) / (rounds - 1)
    return np.sqrt(((1 - drawn) * between + drawn * within) / count)
