"""Leaks that come from working on the whole table: a period's own average, and a shift that ran across series."""

from collections.abc import Iterator

import numpy as np

from reportgen.analyses.leakage import Suspect, SuspectKind
from reportgen.backtest.backtest import Backtest
from reportgen.backtest.covariates import Covariates
from reportgen.records import Array
from reportgen.stats.sampling import evenly
from reportgen.stats.summaries import gap_mean

MOST_WINDOWS = 20_000
FEWEST_PERIODS, FEWEST_DATES = 8, 8
TRIED_SERIES, MOST_DATES = 5, 256
SUMMARIES = (np.add, np.maximum, np.minimum)


def tabular_suspects(backtest: Backtest, covariates: Covariates) -> Iterator[Suspect]:
    names = [name for name in covariates.columns if name != covariates.lag_feature and covariates.levels(name) is None]
    yield from _period_summaries(backtest, covariates, names)
    if backtest.series.several and backtest.timeline.starts is not None:
        yield from _other_series(backtest, covariates, list(filter(covariates.is_known_ahead, names)))


def _period_summaries(backtest: Backtest, covariates: Covariates, names: list[str]) -> Iterator[Suspect]:
    """An input that holds still for some steps, at the mean, total, highest or lowest of the target over just those."""
    rows, known = backtest.timeline.order[:MOST_WINDOWS], backtest.known
    for name in names:
        values = covariates.at_each_step(name)[rows]
        offsets = (
            np.arange(backtest.horizon) if covariates.is_known_ahead(name) else np.array([-1 - (backtest.gap or 0)])
        )
        keys, first = np.unique(known.starts[rows, None] + offsets, return_index=True)
        held = values.ravel()[first].astype("f8")
        starts = np.flatnonzero((np.diff(held, prepend=np.inf) != 0) | (np.diff(keys, prepend=keys[0]) != 1))
        lengths = np.diff(starts, append=len(keys))
        if (whole := lengths >= max(2, np.median(lengths))).sum() < FEWEST_PERIODS or np.median(lengths) < 2:
            continue
        real = known.at(keys)
        for target in (real, covariates.scale.scaled(real, rows[first // len(offsets)])):
            summaries = [summary.reduceat(target, starts) for summary in SUMMARIES]
            for summary in (*summaries, summaries[0] / lengths):
                yield from _on_a_line(name, "period", held[starts][whole], summary[whole])


def _other_series(backtest: Backtest, covariates: Covariates, names: list[str]) -> Iterator[Suspect]:
    """An input that is another series' target, for a time after the cutoff."""
    assert backtest.actual is not None
    assert covariates.target is not None
    series = backtest.series
    cutoffs = np.unique(backtest.timeline.elapsed(1), return_inverse=True)[1]
    rows = np.flatnonzero(cutoffs < MOST_DATES)
    steps = sorted({0, backtest.horizon - 1})

    def by_series(values: Array) -> Array:
        table = np.full((len(series.sizes), cutoffs[rows].max() + 1, len(steps)), np.nan)
        table[series.codes[rows], cutoffs[rows]] = values[rows][:, steps]
        return table.reshape(len(table), -1)

    tables = [by_series(target) for target in (backtest.actual, covariates.target)] if names else []
    for name in names:
        inputs = by_series(covariates.own_steps(name))
        for code in evenly(len(inputs), TRIED_SERIES):
            for table in tables:
                both = np.isfinite(table + inputs[code])
                x, y = (_centred(values, both) for values in (inputs[code], table))
                fit = (x * y).sum(axis=1) / (np.linalg.norm(x, axis=1) * np.linalg.norm(y, axis=1)).clip(1e-300)
                fit[code] = 0
                other = int(np.where(both.sum(axis=1) >= FEWEST_DATES, fit, 0).argmax())
                if other != code:
                    yield from _on_a_line(name, "other-series", inputs[code, both[other]], table[other, both[other]])


def _centred(values: Array, present: Array) -> Array:
    values = np.where(present, values, np.nan)
    return np.nan_to_num(values - gap_mean(values, axis=1)[:, None])


def _on_a_line(name: str, kind: SuspectKind, x: Array, y: Array) -> Iterator[Suspect]:
    """How far y's changes are from a multiple of x's. In medians, as the windows cut some periods short."""
    x, y = np.diff(x), np.diff(y)
    x, y = (values[np.isfinite(x + y) & (x != 0)] for values in (x, y))
    if len(np.unique(np.abs(y))) >= FEWEST_DATES - 1 and (usual := np.median(np.abs(y))):
        yield Suspect(name, kind, float(np.median(np.abs(y - np.median(y / x) * x)) / usual), None)
