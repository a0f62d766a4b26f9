"""Permutations of the audited windows: which window lends its values to which."""

import numpy as np

from reportgen.backtest.sample import Sample
from reportgen.records import Array, Rows, record

MIN_TRIALS = 512


@record
class Permutation:
    """Whole rounds of trials. In each round, every audited window receives once, and in order."""

    places: Array  # of each trial's own window, among the audited ones
    donors: Array  # the window that lends it values, among all
    donor_places: Array  # the audited window that counts for the donor in an interval: itself, or the nearest

    def take(self, trials: Rows) -> Permutation:
        return Permutation(self.places[trials], self.donors[trials], self.donor_places[trials])


def among_audited(sample: Sample, rng: np.random.Generator) -> Permutation:
    """Every audited window also gives once a round, never to itself."""
    givers = np.empty((_rounds(sample), len(sample)), int)
    for giver in givers:
        circle = rng.permutation(len(sample))
        giver[circle] = np.roll(circle, 1)
    return Permutation(np.tile(np.arange(len(sample)), len(givers)), sample.rows[givers.ravel()], givers.ravel())


def within_series(sample: Sample, rng: np.random.Generator) -> Permutation:
    """Donors are any windows of the same series, since the audited ones may hold a series only once."""
    places = np.tile(np.arange(len(sample)), _rounds(sample))
    donors = sample.backtest.series.others(sample.rows[places], rng)
    ranks = np.argsort(sample.backtest.timeline.order)
    return Permutation(places, donors, np.searchsorted(ranks[sample.rows], ranks[donors]).clip(max=len(sample) - 1))


def _rounds(sample: Sample) -> int:
    return int(np.ceil(MIN_TRIALS / len(sample)))
