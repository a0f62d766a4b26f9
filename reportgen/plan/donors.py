"""Which window lends its values to which."""

import numpy as np

from reportgen.plan.series import Series
from reportgen.results.common import Array, record

MIN_SWAPS = 512


@record
class Swaps:
    """Whole rounds, in each of which every audited window receives once."""

    receivers: Array  # among the audited windows
    donors: Array  # among the usable windows
    stand_ins: Array  # the audited window that counts for the donor in an interval: itself, or the nearest

    def take(self, trials: Array | slice) -> "Swaps":
        """In the first round, trial n is that of audited window n."""
        return Swaps(self.receivers[trials], self.donors[trials], self.stand_ins[trials])


def among_audited(rows: Array, rng: np.random.Generator) -> Swaps:
    """Every audited window also gives once a round, never to itself."""
    count = len(rows)
    givers = np.empty((-(-MIN_SWAPS // count), count), int)
    for giver in givers:
        circle = rng.permutation(count)
        giver[circle] = np.roll(circle, 1)
    return Swaps(np.tile(np.arange(count), len(givers)), rows[givers.ravel()], givers.ravel())


def within_series(rows: Array, order: Array, series: Series, rng: np.random.Generator) -> Swaps:
    """Donors are any usable windows, since the audited ones may hold a series only once. `rows` follow `order`."""
    receivers = np.tile(np.arange(len(rows)), -(-MIN_SWAPS // len(rows)))
    donors, ranks = series.others(rows[receivers], rng), np.argsort(order)
    return Swaps(receivers, donors, np.searchsorted(ranks[rows], ranks[donors]).clip(max=len(rows) - 1))
