"""The (window, forecast step) pairs on which gradients are taken, and averages over them."""

import numpy as np

from reportgen.analysis.study import Study
from reportgen.probe import Inputs
from reportgen.results.common import Array, Estimate, record

MIN_PAIRS = 512


@record
class Pairs:
    """Window by window, the same number for each."""

    rows: Array  # among the audited windows
    steps: Array

    def __len__(self) -> int:
        return len(self.rows)


def sample_pairs(study: Study) -> Pairs:
    count, horizon, rng = len(study.rows), study.probe.horizon, study.rng("pairs")
    each = horizon if study.settings.all_steps else min(horizon, -(-MIN_PAIRS // count))
    # Dealing the steps out in turn covers them evenly, and never gives a window the same one twice.
    turns = rng.permutation(count)[:, None] * each + np.arange(each)
    return Pairs(np.repeat(np.arange(count), each), rng.permutation(horizon)[turns % horizon].ravel())


def by_feature(values: Inputs) -> Array:
    """(pairs, features), summed over time."""
    return np.hstack([part.sum(axis=1, dtype="f8") if part.ndim == 3 else part for part in values.values()])


def estimates(study: Study, values: Array, measurable: Array) -> tuple[Estimate | None, ...]:
    """`values` is (pairs, features)."""
    by_window = values.reshape(len(study.rows), -1, values.shape[1]).mean(axis=1)
    return tuple(
        study.over_audited.mean(column, floor=0) if known else None
        for column, known in zip(by_window.T, measurable, strict=True)
    )
