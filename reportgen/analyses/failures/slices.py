"""The error in each slice of the forecasts, against the rest.

Busy hours and large shops have larger errors anyway, so errors are also divided by the naive forecast's in the same
slice. Each series is weighted to count the same, and each block of consecutive windows is one observation.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import stats

from reportgen.analyses.failures import Slice, SliceKind
from reportgen.backtest.backtest import Backtest
from reportgen.config import SEVERAL
from reportgen.records import Array, record
from reportgen.stats.estimate import LARGEST_RATIO
from reportgen.stats.jackknife import MAX_SLICE_BLOCKS, MIN_BLOCKS, effective_blocks, ratio, renumbered, searched_tail
from reportgen.stats.sampling import batch_places
from reportgen.stats.summaries import dense_codes

CACHED_CELLS = 2**16  # forecasts at a time, which keeps the work in the processor's cache and memory flat
FEWEST_PEERS = 8  # series, from which they are tested against each other
MAD_EFFICIENCY = 0.37  # a median absolute deviation is as certain as the deviation of that share of the values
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
    def __init__(self, backtest: Backtest, naive_errors: Array, fewest_windows: int) -> None:
        assert backtest.actual is not None
        self._fewest = fewest_windows
        self._errors, self._naive, self._actual = backtest.errors, naive_errors, backtest.actual
        self._parts = list(batch_places(len(backtest), max(CACHED_CELLS // backtest.horizon, 1)))
        by_part = ([own.sum(axis=1) for own in self._measures(rows, squares=True)] for rows in self._parts)
        *self._by_window, self._squares, self._naive_squares = map(np.concatenate, zip(*by_part, strict=True))
        own = np.nan_to_num(backtest.series.means(backtest.absolute_errors))
        naive = np.nan_to_num(backtest.series.means(np.abs(naive_errors)))
        # In a series that never changes, the naive forecast is perfect, so it borrows a typical one's error.
        self._borrowed = np.where(naive > 0, 0, np.median(naive[naive > 0]) if naive.any() else 1)
        self._weights = 1 / (own + naive + self._borrowed)
        self._blocks = renumbered(backtest.error_block_of, MAX_SLICE_BLOCKS)

    def slices(self, slicing: Slicing) -> Iterator[Slice]:
        # First within each window, which has one block and one weight. That leaves far less to add up.
        if slicing.codes.shape[1] == 1 and not slicing.first_step_only:
            scored = np.flatnonzero(self._by_window[0])
            sums = [scored, slicing.codes[scored, 0], *(own[scored] for own in self._by_window)]
        else:
            by_part = (self._within_windows(slicing, rows) for rows in self._parts)
            sums = list(map(np.concatenate, zip(*by_part, strict=True)))
        rows, codes, count, signs, errors, absolute, naive, sizes = sums
        shape = len(slicing.values), int(self._blocks.max()) + 1
        cells, weights = codes * shape[1] + self._blocks[rows], self._weights[rows]

        def total(values: Array) -> Array:
            return np.bincount(cells, values, shape[0] * shape[1]).reshape(shape)

        own = _Totals(
            count=total(count),
            too_high=total(signs + count) / 2,
            error=total(weights * absolute),
            naive=total(weights * (naive + count * self._borrowed[rows])),
            bias=total(weights * errors),
        )
        rest, counts = own.rest(), own.count.sum(axis=1)
        with np.errstate(divide="ignore", invalid="ignore"):
            means = (np.bincount(codes, own, shape[0]) / counts for own in (absolute, errors, naive, sizes))
            mae, bias, naive_mae, size = means
            blocks = np.minimum(effective_blocks(own.count), effective_blocks(rest.count))
            error_ratio, p_error = _times_worse(own, rest, own.count, rest.count, blocks)
            relative_ratio, p_relative = _times_worse(own, rest, own.naive, rest.naive, blocks)
            excess_bias, p_bias = _excess_bias(own, rest, blocks, in_one_run=slicing.kind == "month")
        windows = np.bincount(codes, minlength=shape[0])
        p_worse, p_bias = np.where(blocks >= MIN_BLOCKS, [np.maximum(p_error, p_relative), p_bias], np.nan)
        if (
            slicing.kind == "series"
            and (peers := (counts >= SEVERAL) & (windows >= self._fewest)).sum() >= FEWEST_PEERS
        ):
            # Either test may show it, so each has half the level.
            with np.errstate(divide="ignore", invalid="ignore"):
                leaning = ratio(own.bias, own.naive)[0]
                worse = _stands_out(np.log(relative_ratio), peers)
                biased = 2 * np.minimum(_stands_out(leaning, peers), _stands_out(-leaning, peers))
            p_worse, p_bias = np.minimum(2 * np.fmin([p_worse, p_bias], [worse, biased]), 1)
        tested = ~np.isnan(p_worse)
        kept = np.flatnonzero((counts < counts.sum()) & ((windows >= SEVERAL) | tested))
        p_values = (np.where(tested, own, np.array(None)) for own in (p_worse, np.nan_to_num(p_bias, nan=1)))
        columns: list[Array] = [windows, mae, bias, naive_mae, error_ratio, relative_ratio, excess_bias, *p_values]
        columns += [size, self._rmse_ratios(slicing)] if slicing.kind == "series" else [size]
        for n, *numbers in zip(kept.tolist(), *(own[kept].tolist() for own in columns), strict=True):
            if (value := slicing.values[n]) is not None:
                yield Slice(slicing.kind, slicing.by, value, *numbers)

    def _rmse_ratios(self, slicing: Slicing) -> Array:
        ours, theirs = (np.bincount(slicing.codes[:, 0], own) for own in (self._squares, self._naive_squares))
        return np.divide(ours, theirs, out=np.full(len(ours), LARGEST_RATIO**2, "f8"), where=theirs > 0) ** 0.5

    def _measures(self, rows: slice, *, squares: bool = False) -> list[Array]:
        """(windows, horizon) each, in the order in which `slices` names them. A gap counts as nothing."""
        errors, naive, actual = self._errors[rows], self._naive[rows], self._actual[rows]
        if not (scored := ~np.isnan(errors + naive)).all():
            errors, naive, actual = (np.where(scored, own, 0) for own in (errors, naive, actual))
        plain = [scored, np.sign(errors), errors, np.abs(errors), np.abs(naive), np.abs(actual)]
        return [*plain, errors**2, naive**2] if squares else plain

    def _within_windows(self, slicing: Slicing, rows: slice) -> list[Array]:
        """Each pair of a window and a code that has a scored forecast, and the measures' sums for it."""
        count, codes = len(slicing.values), slicing.codes[rows]
        places, pairs = dense_codes((np.arange(rows.start, rows.stop)[:, None] * count + codes).ravel())
        sums = [np.bincount(places, own[:, : codes.shape[1]].ravel()) for own in self._measures(rows)]
        return [own[sums[0] > 0] for own in (*np.divmod(pairs, count), *sums)]


def _stands_out(scores: Array, peers: Array) -> Array:
    """The p-value of each series' score, were it drawn like the others'. It needs many series, not a long period."""
    others = scores[peers & np.isfinite(scores)]
    if len(others) < FEWEST_PEERS or not (spread := stats.median_abs_deviation(others, scale="normal")):
        return np.full(len(scores), np.nan)
    return np.where(peers, stats.t.sf((scores - np.median(others)) / spread, MAD_EFFICIENCY * len(others)), np.nan)


def _times_worse(
    own: _Totals, rest: _Totals, own_scale: Array, rest_scale: Array, blocks: Array
) -> tuple[Array, Array]:
    """Each slice's scaled error over the rest's, and the p-value of its logarithm."""
    # Scale over error stays finite where the naive forecast is perfect, so the ratio is taken that way round.
    inside, inside_influence = ratio(own_scale, own.error)
    outside, outside_influence = ratio(rest_scale, rest.error)
    times = np.nan_to_num(outside / inside, nan=1.0, posinf=LARGEST_RATIO).clip(0, LARGEST_RATIO)
    influence = np.nan_to_num(outside_influence / outside[:, None]) - np.nan_to_num(inside_influence / inside[:, None])
    return times, searched_tail(np.log(times), influence, blocks)


def _excess_bias(own: _Totals, rest: _Totals, blocks: Array, *, in_one_run: bool) -> tuple[Array, Array]:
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
    p_value = searched_tail(side * (bias - rest_bias), influence - rest_influence, blocks, sides=2)
    if in_one_run:  # its own blocks drift together, and only the rest show how far a run can drift
        times = np.sqrt(1 + rest.count.sum(axis=1) / own.count.sum(axis=1))[:, None]
        by_rest = searched_tail(
            side * (bias - rest_bias), times * rest_influence, effective_blocks(rest.count), sides=2
        )
        p_value = np.maximum(p_value, by_rest)
    return excess, p_value
