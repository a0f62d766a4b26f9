"""Errors stretch by stretch of the windows, which lets two audits of the same targets be compared in pairs."""

import numpy as np
from scipy import special

from reportgen.plan.plan import Plan
from reportgen.plan.timeline import series_codes
from reportgen.results.common import Array, Estimate
from reportgen.results.comparison import Pairing
from reportgen.results.data import Stretches
from reportgen.results.privacy import SEVERAL
from reportgen.summarise.scope import Scope

MOST_STRETCHES = 240
SAME_ACTUALS = 1e-3  # of their standard deviation between stretches, which allows for another scaling's rounding


def summarise_stretches(plan: Plan, actual: Array, errors: Array, scope: Scope) -> Stretches | None:
    """Their order follows from the windows' times and series alone, not from the model or its inputs."""
    count = min(MOST_STRETCHES, len(errors) // SEVERAL)
    if not scope.enough or count < 2:
        return None
    order, time = plan.timeline.order, plan.timeline.time
    if time is not None and plan.timeline.spans_dates(scope.blocks):
        order = np.lexsort((series_codes(plan.windows), time))
    parts = np.array_split(order, count)
    level, mae, bias = (
        np.array([values[rows].mean() for rows in parts]) for values in (actual, np.abs(errors), errors)
    )
    return Stretches(
        np.array([len(rows) for rows in parts]), level, mae, bias, min(len(np.unique(scope.blocks)), count)
    )


def pair(before: Stretches | None, after: Stretches | None) -> Pairing | None:
    """None unless both audits hold the same actual values."""
    if before is None or after is None or not np.array_equal(before.windows, after.windows):
        return None
    slack = SAME_ACTUALS * before.actual.std() + 1e-6 * np.abs(before.actual).mean()
    if np.abs(before.actual - after.actual).max() > slack:
        return None
    # Each audit chose how many blocks of its errors count as independent. The more cautious one holds.
    count = min(before.blocks, after.blocks)
    blocks = np.arange(len(before.windows)) * count // len(before.windows)
    sizes = np.bincount(blocks, before.windows)

    def by_block(changes: Array) -> Array:
        return np.bincount(blocks, before.windows * changes) / sizes

    def mean(changes: Array) -> Estimate:
        shares = sizes / sizes.sum()
        value = float(shares @ changes)
        error = np.sqrt(np.sum(np.square(shares * (changes - value))) * count / (count - 1))
        half = float(special.stdtrit(count - 1, 0.975) * error)
        return Estimate(value, value - half, value + half)

    errors = by_block(after.mae - before.mae)
    return Pairing(
        mean(errors), mean(by_block(after.bias - before.bias)), count, int(np.sum(errors < 0)), int(np.sum(errors > 0))
    )
