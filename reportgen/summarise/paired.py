"""Errors stretch by stretch of the windows, which lets two audits of the same targets be compared in pairs."""

from collections.abc import Iterator

import numpy as np
from scipy import special

from reportgen.measure.forecasts import Forecasts
from reportgen.plan.plan import Plan
from reportgen.plan.timeline import series_codes
from reportgen.results.common import Array, Estimate
from reportgen.results.comparison import Pairing
from reportgen.results.data import Stretches
from reportgen.results.privacy import SEVERAL
from reportgen.summarise.scope import Scope

MOST_STRETCHES, MOST_OUTPUTS = 240, 16
LINGERS, FEWEST_BLOCKS = 0.25, 5  # correlation between neighbouring blocks from which they are merged
SAME_ACTUALS = 1e-3  # of their standard deviation between stretches, which allows for another scaling's rounding


def summarise_stretches(plan: Plan, own: Forecasts, actual: Array, errors: Array, scope: Scope) -> Stretches | None:
    """Their order follows from the windows' times and series alone, not from the model or its inputs."""
    count = min(MOST_STRETCHES, len(errors) // SEVERAL)
    if not scope.enough or count < 2:
        return None
    order, time = plan.timeline.order, plan.timeline.time
    if time is not None and plan.timeline.spans_dates(scope.blocks):
        order = np.lexsort((series_codes(plan.windows), time))
    parts = np.array_split(order, count)

    def means(values: Array) -> Array:
        return np.array([values[rows].mean() for rows in parts])

    return Stretches(
        windows=np.array([len(rows) for rows in parts]),
        actual=means(actual),
        mae=means(np.abs(errors)),
        bias=means(errors),
        others={name: means(losses) for name, losses in _other_losses(plan, own, actual)},
        blocks=min(len(np.unique(scope.blocks)), count),
    )


def _other_losses(plan: Plan, own: Forecasts, actual: Array) -> Iterator[tuple[str, Array]]:
    if len(own.layout.quantiles) > 1:
        yield "range", own.pinball(actual)
    outputs = [n for n in range(own.layout.outputs) if n != own.layout.output_index]
    errors = (np.abs(own.of_output(n) - plan.scale.actual(n)).mean(axis=1) for n in outputs)
    if len(outputs) > MOST_OUTPUTS:
        yield "other outputs", np.sum(list(errors), axis=0) / len(outputs)
    else:
        yield from zip((f"output {n}" for n in outputs), errors, strict=True)


def pair(before: Stretches | None, after: Stretches | None) -> Pairing | None:
    """None unless both audits hold the same actual values."""
    if before is None or after is None or not np.array_equal(before.windows, after.windows):
        return None
    slack = SAME_ACTUALS * before.actual.std() + 1e-6 * np.abs(before.actual).mean()
    if np.abs(before.actual - after.actual).max() > slack:
        return None
    # Each audit chose how many blocks of its errors count as independent. The more cautious one holds.
    count = min(before.blocks, after.blocks)
    mae, errors = _paired_mean(after.mae - before.mae, before.windows, count)
    others = {
        name: _paired_mean((after.others[name] - old) / (old.mean() or 1), before.windows, count)[0]
        for name, old in before.others.items()
        if name in after.others
    }
    bias = _paired_mean(after.bias - before.bias, before.windows, count)[0]
    return Pairing(mae, bias, len(errors), int(np.sum(errors < 0)), int(np.sum(errors > 0)), others)


def _paired_mean(changes: Array, windows: Array, count: int) -> tuple[Estimate, Array]:
    """With Student's interval over the blocks, and each block's mean. A difference can linger where no error does."""
    blocks = np.arange(len(windows)) * count // len(windows)
    sizes = np.bincount(blocks, windows)
    means, shares = np.bincount(blocks, windows * changes) / sizes, sizes / sizes.sum()
    value = float(shares @ means)
    centred = means - value
    if count // 2 >= FEWEST_BLOCKS and centred[1:] @ centred[:-1] > LINGERS * (centred @ centred):
        return _paired_mean(changes, windows, count // 2)
    half = float(special.stdtrit(count - 1, 0.975) * np.sqrt(np.sum(np.square(shares * centred)) * count / (count - 1)))
    return Estimate(value, value - half, value + half), means
