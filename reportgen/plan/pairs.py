"""The (window, forecast step) pairs on which gradients are taken."""

import numpy as np

from reportgen.results.common import Array, record

MIN_PAIRS = 512


@record
class Pairs:
    """Window by window, the same number for each."""

    rows: Array  # among the audited windows
    steps: Array

    def __len__(self) -> int:
        return len(self.rows)


def sample_pairs(count: int, horizon: int, rng: np.random.Generator, *, all_steps: bool) -> Pairs:
    each = horizon if all_steps else min(horizon, -(-MIN_PAIRS // count))
    # Dealing the steps out in turn covers them evenly, and never gives a window the same one twice.
    turns = rng.permutation(count)[:, None] * each + np.arange(each)
    return Pairs(np.repeat(np.arange(count), each), rng.permutation(horizon)[turns % horizon].ravel())
