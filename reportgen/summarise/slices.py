"""The error in each slice of the forecasts, against the rest.

Busy hours and large shops have larger errors anyway, so the naive forecast's error in the same slice is the yardstick.
Standard errors treat each block of consecutive windows as one observation.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import special

from reportgen.plan.plan import Plan
from reportgen.results.common import LARGEST_RATIO, Array, record
from reportgen.results.failures import Slice, SliceKind
from reportgen.results.privacy import SEVERAL
from reportgen.summarise.blocks import error_memory
from reportgen.summarise.bootstrap import effective_blocks

WANTED_BLOCKS, MOST_BLOCKS = 48, 200
FEWEST_BLOCKS = 4  # in a slice, and outside it
ONE_SIDED = 2 / 3  # of a slice's misses: a skewed target gives a good median forecast a mean bias, but no such lean


@record
class Slicing:
    kind: SliceKind
    by: str
    codes: Array  # (windows, horizon), or (windows, 1) if a window's steps go together
    values: Sequence[str | None]  # by code; None for the rest, which is no slice
    first_step_only: bool = False


@record
class _Totals:
    """(slices, blocks) sums. All but the counts are weighted, so that each series counts the same."""

    cells: Array
    error: Array
    naive: Array
    signed: Array
    too_high: Array

    def rest(self) -> "_Totals":
        return _Totals(*(sums.sum(axis=0) - sums for sums in vars(self).values()))


class Slicer:
    def __init__(self, plan: Plan, errors: Array, naive_errors: Array) -> None:
        self._errors, self._naive = errors, np.abs(naive_errors)
        own, naive = (plan.series.means(values.mean(axis=1)) for values in (np.abs(errors), self._naive))
        # A series that never changes has no yardstick of its own, so it borrows a typical one.
        self._borrowed = np.where(naive > 0, 0, np.median(naive[naive > 0]) if naive.any() else 1)[:, None]
        self._weights = (1 / (own + naive + self._borrowed[:, 0]))[:, None]
        self._blocks = _fine_blocks(plan, np.abs(errors).mean(axis=1) * self._weights[:, 0])

    def slices(self, slicing: Slicing) -> Iterator[Slice]:
        count, block_count = len(slicing.values), int(self._blocks.max()) + 1
        steps = slice(1 if slicing.first_step_only else None)
        errors, naive, codes = self._errors[:, steps], self._naive[:, steps], slicing.codes
        places = (codes * block_count + self._blocks[:, None]).ravel()

        def total(values: Array) -> Array:
            by_code = values.sum(axis=1) if codes.shape[1] == 1 else values.ravel()
            return np.bincount(places, by_code, count * block_count).reshape(count, block_count)

        weighted = [self._weights * values for values in (np.abs(errors), naive + self._borrowed, errors)]
        own = _Totals(*map(total, (np.ones_like(errors), *weighted, (np.sign(errors) + 1) / 2)))
        in_order = np.sort(codes, axis=1)
        windows = np.bincount(in_order[np.diff(in_order, axis=1, prepend=-1) > 0], minlength=count)
        with np.errstate(divide="ignore", invalid="ignore"):
            mae, bias, naive_mae = (
                total(v).sum(axis=1) / own.cells.sum(axis=1) for v in (np.abs(errors), errors, naive)
            )
            error_ratio, ratio, lean, p_worse, p_lean = _against_the_rest(own, own.rest())
        for n, value in enumerate(slicing.values):
            if value is not None and windows[n] >= SEVERAL and own.cells[n].sum() < errors.size:
                numbers = (float(column[n]) for column in (mae, bias, naive_mae, error_ratio, ratio, lean))
                p_values = (None if np.isnan(column[n]) else float(column[n]) for column in (p_worse, p_lean))
                yield Slice(slicing.kind, slicing.by, value, int(windows[n]), *numbers, *p_values)


def _fine_blocks(plan: Plan, errors: Array) -> Array:
    """A slice holds few of the long blocks that overall intervals use. Errors are tied mainly by shared targets."""
    timeline = plan.timeline
    sharing = -(-timeline.reach * plan.horizon // (plan.windows.lookback + plan.horizon))
    # A bad month or a decay lengthens the errors' memory itself, and must not hide behind it.
    memory = min(error_memory(timeline, errors), np.bincount(timeline.series).max() // WANTED_BLOCKS)
    length = max(2 * sharing if sharing > 1 else 1, memory)
    blocks = timeline.blocks_by_period(length)
    if effective_blocks(blocks) < 2 * FEWEST_BLOCKS:
        blocks = timeline.blocks_by_series(length)
    ranks = np.unique(blocks, return_inverse=True)[1]
    return ranks * min(ranks.max() + 1, MOST_BLOCKS) // (ranks.max() + 1)


def _quotient(top: Array, bottom: Array) -> tuple[Array, Array]:
    """Each slice's sum over sum, and how leaving each block out would change it."""
    size = bottom.sum(axis=1, keepdims=True)
    value = top.sum(axis=1, keepdims=True) / size
    return value, (top - value * bottom) / np.maximum(size - bottom, 1e-9 * size)


def _against_the_rest(own: _Totals, rest: _Totals) -> tuple[Array, ...]:
    blocks = np.minimum(*(np.square(t.cells.sum(axis=1)) / np.square(t.cells).sum(axis=1) for t in (own, rest)))

    def p_value(excess: Array, influence: Array) -> Array:
        """One-sided, from Student's t."""
        error = np.sqrt(np.square(influence).sum(axis=1))
        return np.where(
            blocks >= FEWEST_BLOCKS, special.stdtr(blocks - 1, -np.nan_to_num(excess[:, 0] / error)), np.nan
        )

    def times_worse(ours: Array, theirs: Array) -> tuple[Array, Array]:
        # The rest's error over the slice's stays finite where the naive forecast is perfect, so it is the one tested.
        (inside, pull_in), (outside, pull_out) = _quotient(ours, own.error), _quotient(theirs, rest.error)
        ratio = np.nan_to_num(outside / inside, nan=1.0, posinf=LARGEST_RATIO).clip(0, LARGEST_RATIO)
        return ratio[:, 0], p_value(np.log(ratio), np.nan_to_num(pull_out / outside) - np.nan_to_num(pull_in / inside))

    error_ratio, p_error = times_worse(own.cells, rest.cells)
    ratio, p_relative = times_worse(own.naive, rest.naive)

    overall = (own.error + rest.error).sum(axis=1, keepdims=True)
    per_cell, per_naive = (
        overall / (a + b).sum(axis=1, keepdims=True) for a, b in ((own.cells, rest.cells), (own.naive, rest.naive))
    )
    (bias, pull_in), (other_bias, pull_out) = _quotient(own.signed, own.cells), _quotient(rest.signed, rest.cells)
    relative_excess = _quotient(own.signed, own.naive)[0] - _quotient(rest.signed, rest.naive)[0]
    side = np.sign(bias)
    leans = side * np.hstack([bias / per_cell, (bias - other_bias) / per_cell, relative_excess / per_naive])
    one_sided = side * (_quotient(own.too_high, own.cells)[0] - 0.5) >= ONE_SIDED - 0.5
    lean = np.nan_to_num(side * one_sided * leans.min(axis=1, keepdims=True).clip(0, LARGEST_RATIO))[:, 0]
    p_lean = p_value(side * (bias - other_bias), pull_in - pull_out)
    return error_ratio, ratio, lean + 0.0, np.maximum(p_error, p_relative), np.minimum(2 * p_lean, 1)
