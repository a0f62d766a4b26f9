"""The error in each slice of the forecasts, against the rest.

Busy hours and large shops have larger errors anyway, so errors are also divided by the naive forecast's in the same
slice. Each series is weighted to count the same, and each block of consecutive windows is one observation.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from reportgen.analyses.failures import Slice, SliceKind
from reportgen.backtest.backtest import Backtest
from reportgen.backtest.blocks import error_memory
from reportgen.config import SEVERAL
from reportgen.records import Array, record
from reportgen.stats.estimate import LARGEST_RATIO
from reportgen.stats.jackknife import effective_blocks, ratio, renumbered, upper_tail

WANTED_BLOCKS, MOST_BLOCKS = 48, 200
FEWEST_BLOCKS = 4  # in a slice, and outside it
ONE_SIDED = 2 / 3  # of a slice's errors: a skewed target gives a good median forecast a mean bias, but not that


@record
class Slicing:
    """One way to divide the forecasts."""

    kind: SliceKind
    by: str
    codes: Array  # (windows, horizon), or (windows, 1) if a window's steps go together
    values: Sequence[str | None]  # by code; None for the rest, which is no slice
    first_step_only: bool = False


@record
class _Totals:
    """(slices, blocks) sums."""

    count: Array
    too_high: Array  # a count too
    error: Array  # this and the rest are weighted by series
    naive: Array
    bias: Array

    def rest(self) -> _Totals:
        """The same, of all that lies outside each slice."""
        return _Totals(*(sums.sum(axis=0) - sums for sums in vars(self).values()))


class Slicer:
    def __init__(self, backtest: Backtest, naive_errors: Array) -> None:
        self._scored = ~np.isnan(backtest.errors + naive_errors)
        self._errors = np.where(self._scored, backtest.errors, 0)
        self._naive = np.where(self._scored, np.abs(naive_errors), 0)
        own = np.nan_to_num(backtest.series.means(np.abs(backtest.errors)))
        naive = np.nan_to_num(backtest.series.means(np.abs(naive_errors)))
        # In a series that never changes, the naive forecast is perfect, so it borrows a typical one's error.
        borrowed = np.where(naive > 0, 0, np.median(naive[naive > 0]) if naive.any() else 1)
        weights = 1 / (own + naive + borrowed)
        self._weights, self._borrowed = weights[:, None], borrowed[:, None]
        self._blocks = _short_blocks(backtest, backtest.window_mae * weights)

    def slices(self, slicing: Slicing) -> Iterator[Slice]:
        steps = slice(1 if slicing.first_step_only else None)
        scored, errors, naive = self._scored[:, steps], self._errors[:, steps], self._naive[:, steps]
        shape = len(slicing.values), int(self._blocks.max()) + 1
        cells = (slicing.codes * shape[1] + self._blocks[:, None]).ravel()
        whole_windows = slicing.codes.shape[1] == 1

        def total(values: Array) -> Array:
            by_code = values.sum(axis=1) if whole_windows else values.ravel()
            return np.bincount(cells, by_code, shape[0] * shape[1]).reshape(shape)

        own = _Totals(
            count=total(scored),
            too_high=total(scored * (np.sign(errors) + 1) / 2),
            error=total(self._weights * np.abs(errors)),
            naive=total(self._weights * (naive + scored * self._borrowed)),
            bias=total(self._weights * errors),
        )
        rest, counts = own.rest(), own.count.sum(axis=1)
        with np.errstate(divide="ignore", invalid="ignore"):
            mae, bias, naive_mae = (total(values).sum(axis=1) / counts for values in (np.abs(errors), errors, naive))
            blocks = np.minimum(effective_blocks(own.count), effective_blocks(rest.count))
            error_ratio, p_error = _times_worse(own, rest, own.count, rest.count, blocks)
            relative_ratio, p_relative = _times_worse(own, rest, own.naive, rest.naive, blocks)
            excess_bias, p_bias = _excess_bias(own, rest, blocks)
        present = scored.any(axis=1, keepdims=True) if whole_windows else scored
        windows = _windows_with(np.where(present, slicing.codes, -1), len(slicing.values))
        for n, value in enumerate(slicing.values):
            if value is None or windows[n] < SEVERAL or counts[n] == counts.sum():
                continue
            numbers = (float(column[n]) for column in (mae, bias, naive_mae, error_ratio, relative_ratio, excess_bias))
            tested = blocks[n] >= FEWEST_BLOCKS
            p_values = (float(max(p_error[n], p_relative[n])), float(p_bias[n])) if tested else (None, None)
            yield Slice(slicing.kind, slicing.by, value, int(windows[n]), *numbers, *p_values)


def _windows_with(codes: Array, count: int) -> Array:
    """How many windows hold each code at some step. A code of -1 is none."""
    in_order = np.sort(codes, axis=1)
    return np.bincount(in_order[np.diff(in_order, axis=1, prepend=-1) > 0], minlength=count)


def _short_blocks(backtest: Backtest, errors: Array) -> Array:
    """A slice holds few of the long blocks that overall intervals use. Errors are tied mainly by shared targets."""
    timeline = backtest.timeline
    sharing = int(np.ceil(timeline.overlap * backtest.horizon / (backtest.lookback + backtest.horizon)))
    # A bad month or a decay lengthens the errors' memory itself, and must not hide behind it.
    memory = min(error_memory(timeline, errors), int(np.bincount(timeline.series).max()) // WANTED_BLOCKS)
    length = max(2 * sharing if sharing > 1 else 1, memory)
    blocks = timeline.blocks_by_period(length)
    if effective_blocks(np.bincount(blocks)) < 2 * FEWEST_BLOCKS:
        blocks = timeline.blocks_by_series(length)
    return renumbered(blocks, MOST_BLOCKS)


def _times_worse(
    own: _Totals, rest: _Totals, own_scale: Array, rest_scale: Array, blocks: Array
) -> tuple[Array, Array]:
    """Each slice's scaled error over the rest's, and the p-value of its logarithm."""
    # Scale over error stays finite where the naive forecast is perfect, so the ratio is taken that way round.
    inside, inside_influence = ratio(own_scale, own.error)
    outside, outside_influence = ratio(rest_scale, rest.error)
    times = np.nan_to_num(outside / inside, nan=1.0, posinf=LARGEST_RATIO).clip(0, LARGEST_RATIO)
    influence = np.nan_to_num(outside_influence / outside[:, None]) - np.nan_to_num(inside_influence / inside[:, None])
    return times, upper_tail(np.log(times), influence, blocks)


def _excess_bias(own: _Totals, rest: _Totals, blocks: Array) -> tuple[Array, Array]:
    """Each slice's bias in units of the overall error, and the two-sided p-value of its difference from the rest's.

    It is the least of three: the bias itself, that difference, and that difference where each is relative to the naive
    forecast's error.
    """
    overall_error = ratio(own.error + rest.error, own.count + rest.count)[0]
    overall_relative = ratio(own.error + rest.error, own.naive + rest.naive)[0]
    bias, influence = ratio(own.bias, own.count)
    rest_bias, rest_influence = ratio(rest.bias, rest.count)
    relative = ratio(own.bias, own.naive)[0] - ratio(rest.bias, rest.naive)[0]
    side = np.sign(bias)
    least = np.min(
        side * [bias / overall_error, (bias - rest_bias) / overall_error, relative / overall_relative], axis=0
    )
    one_sided = side * (ratio(own.too_high, own.count)[0] - 0.5) >= ONE_SIDED - 0.5
    excess = np.where(one_sided & (least > 0), side * least.clip(max=LARGEST_RATIO), 0.0)
    return excess, np.minimum(2 * upper_tail(side * (bias - rest_bias), influence - rest_influence, blocks), 1)
