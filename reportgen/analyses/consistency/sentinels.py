"""Codes for a missing value, such as -999, that were left among the readings."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from reportgen.analyses.analysis import Absent
from reportgen.analyses.consistency import Fault
from reportgen.backtest.backtest import Backtest
from reportgen.config import Units
from reportgen.records import Array
from reportgen.stats.sampling import evenly

SAMPLED = 2**14  # values of each input
OUTERMOST = 3  # distinct values that are tried at each end: there may be a second code, or an outlier beyond one
FEWEST_LEVELS = 12  # among the other values: a flag or a price list has gaps anyway
FEWEST_REPEATS = 3
USUAL_CODE = re.compile(r"-9+(\.9+)?|-\d+00|-3276[78]|99+(\.9+)?|32767|65535|1e\+0[5-9]")  # nines may round up
# The gap to the nearest other value, over that value's distance from the middle of the rest.
NEGATIVE_CODE, POSITIVE_CODE, ANY_VALUE = 0.5, 1.5, 5


def sentinels(backtest: Backtest) -> list[Fault] | Absent:
    if backtest.actual is None and backtest.covariates is None:
        return Absent("no-target")
    faults: dict[str | None, Fault] = {}
    for split in filter(None, (backtest, backtest.training)):
        stride = _stride(split)
        rows = split.timeline.order[evenly(len(split), SAMPLED // stride)]
        for name, in_target, values in _readings(split, rows, stride):
            found = _sentinel(values, split.timeline.series[rows])
            if found and (name not in faults or found.size > 2 * faults[name].size):
                faults[name] = replace(found, subject=name, in_target=in_target, in_training=split is not backtest)
    return list(faults.values())


def _stride(split: Backtest) -> int:
    """Steps that are new in each window. Taking no more keeps one outlier from repeating as the windows overlap."""
    timeline, stride = split.timeline, 1.0
    if timeline.spacing and timeline.step_length:
        stride = timeline.spacing / timeline.step_length
    elif timeline.chains:
        stride = timeline.chains.stride
    return int(np.clip(round(stride), 1, 64))


def _readings(split: Backtest, rows: Array, stride: int) -> Iterator[tuple[str | None, bool, Array]]:
    """The name, whether it is the target, and (rows, steps) values in real units where those are known."""
    covariates = split.covariates
    lag_feature = covariates.lag_feature if covariates else None
    if split.actual is not None:
        yield lag_feature, True, split.actual[rows, :stride]
    if split.history:
        yield lag_feature, True, split.history(rows)[:, -stride:]
    if covariates:
        for name in covariates.columns:
            if name != lag_feature:
                values = covariates.values(name)[rows, -stride:].astype("f8")
                with np.errstate(over="ignore"):
                    values = covariates.config.features.get(name, Units()).real(values)
                yield name, False, values


def _sentinel(values: Array, series: Array) -> Fault | None:
    known = values[np.isfinite(values)]
    if len(distinct := np.unique(known)) <= FEWEST_LEVELS:
        return None
    # Undoing each window's scale leaves one value in several roundings.
    rounding = 1e-5 * np.maximum(np.abs(distinct), np.abs(distinct[len(distinct) // 2]))
    distinct = distinct[np.append(True, np.diff(distinct) > rounding[1:])]
    if len(distinct) <= FEWEST_LEVELS:
        return None
    middle, found = distinct[len(distinct) // 2], []
    for outer in (distinct[: OUTERMOST + 1], distinct[::-1][: OUTERMOST + 1]):
        for value, nearest in pairwise(outer):
            gap, is_code = abs(value - nearest), USUAL_CODE.fullmatch(f"{value:.5g}")
            least = ANY_VALUE if not is_code else NEGATIVE_CODE if value < 0 else POSITIVE_CODE
            if is_code and value < 0 <= nearest + 1e-4 * gap:  # the readings are never negative
                least = 0
            if gap <= least * abs(nearest - middle) or abs(value) < 1e-4 * gap:  # a closed shop really sells nothing
                continue
            # Values may lie in a few clusters, as a cosine's do from quarter to quarter.
            if not is_code and gap <= abs(np.quantile(known, 0.01 if value > middle else 0.99) - middle) * ANY_VALUE:
                continue
            holds = np.abs(values - value) <= 1e-3 * gap
            unmistakable = is_code and abs(value) >= 99 and (not least or gap > ANY_VALUE * abs(nearest - middle))
            if unmistakable or (holds.sum() if is_code else _spells(holds, series)) >= FEWEST_REPEATS:
                share, windows = float(holds.sum() / len(known)), int(holds.any(axis=1).sum())
                found.append(Fault(None, share, windows, value=float(f"{value:.5g}")))
    return max(found, key=lambda fault: fault.size, default=None)


def _spells(holds: Array, series: Array) -> int:
    """The most separate runs in one series. A real extreme may last for a day, or reach every series at once."""
    flat = holds.ravel()
    return int(np.bincount(np.repeat(series, holds.shape[1])[flat & ~np.append(False, flat[:-1])]).max())
