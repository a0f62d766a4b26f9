"""The error in each slice of the forecasts, against the rest.

Busy hours and large shops have larger errors anyway, so errors are also divided by the naive forecast's in the same
slice. Each series is weighted to count the same, and each block of consecutive windows is one observation.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy import stats

from reportgen.analyses.failures import Slice, SliceKind
from reportgen.backtest.backtest import Backtest
from reportgen.config import SEVERAL
from reportgen.records import Array, record
from reportgen.stats.estimate import LARGEST_RATIO
from reportgen.stats.jackknife import MAX_SLICE_BLOCKS, MIN_BLOCKS, effective_blocks, ratio, renumbered, searched_tail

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
        self._fewest = fewest_windows
        self._scored = ~np.isnan(backtest.errors + naive_errors)
        self._errors = np.where(self._scored, backtest.errors, 0)
        self._sizes = np.where(self._scored, np.abs(backtest.forecast.point - backtest.errors), 0)
        self._naive = np.where(self._scored, np.abs(naive_errors), 0)
        own = np.nan_to_num(backtest.series.means(np.abs(backtest.errors)))
        naive = np.nan_to_num(backtest.series.means(np.abs(naive_errors)))
        # In a series that never changes, the naive forecast is perfect, so it borrows a typical one's error.
        borrowed = np.where(naive > 0, 0, np.median(naive[naive > 0]) if naive.any() else 1)
        weights = 1 / (own + naive + borrowed)
        self._weights, self._borrowed = weights[:, None], borrowed[:, None]
        self._blocks = renumbered(backtest.error_block_of, MAX_SLICE_BLOCKS)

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
            means = (np.abs(errors), errors, naive, self._sizes[:, steps])
            mae, bias, naive_mae, size = (total(values).sum(axis=1) / counts for values in means)
            blocks = np.minimum(effective_blocks(own.count), effective_blocks(rest.count))
            error_ratio, p_error = _times_worse(own, rest, own.count, rest.count, blocks)
            relative_ratio, p_relative = _times_worse(own, rest, own.naive, rest.naive, blocks)
            excess_bias, p_bias = _excess_bias(own, rest, blocks, in_one_run=slicing.kind == "month")
        present = scored.any(axis=1, keepdims=True) if whole_windows else scored
        windows = _windows_with(np.where(present, slicing.codes, -1), len(slicing.values))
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
        for n, value in enumerate(slicing.values):
            if value is None or counts[n] == counts.sum() or (windows[n] < SEVERAL and np.isnan(p_worse[n])):
                continue
            numbers = (float(column[n]) for column in (mae, bias, naive_mae, error_ratio, relative_ratio, excess_bias))
            p_values = (
                (None, None) if np.isnan(p_worse[n]) else (float(p_worse[n]), float(np.nan_to_num(p_bias[n], nan=1)))
            )
            found = Slice(slicing.kind, slicing.by, value, int(windows[n]), *numbers, *p_values)
            yield replace(found, size=float(size[n]))


def _stands_out(scores: Array, peers: Array) -> Array:
    """The p-value of each series' score, were it drawn like the others'. It needs many series, not a long period."""
    others = scores[peers & np.isfinite(scores)]
    if len(others) < FEWEST_PEERS or not (spread := stats.median_abs_deviation(others, scale="normal")):
        return np.full(len(scores), np.nan)
    return np.where(peers, stats.t.sf((scores - np.median(others)) / spread, MAD_EFFICIENCY * len(others)), np.nan)


def _windows_with(codes: Array, count: int) -> Array:
    """How many windows hold each code at some step. A code of -1 is none."""
    in_order = np.sort(codes, axis=1)
    return np.bincount(in_order[np.diff(in_order, axis=1, prepend=-1) > 0], minlength=count)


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
