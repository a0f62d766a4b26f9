from collections.abc import Callable

import numpy as np

from reportgen.analyses.audit import Audit
from reportgen.analyses.expectations import Direction, Expectations
from reportgen.config import SEVERAL, means_all_parts
from reportgen.experiment.interventions import forecasts_under
from reportgen.models.interventions import Edit
from reportgen.records import Array, Inputs, Stream

NUDGE = 0.5  # standard deviations each way
RESPONSIVE = 0.25  # of the mean movement, from which a series' own direction counts
MOST_NAMED = 12  # series


def compute(audit: Audit) -> Expectations:
    names = [name for name in audit.config.direction if _raised(audit, name)]
    edits = [_edit(audit, _raised(audit, name), sign) for name in names for sign in (1, -1)]
    forecasts = forecasts_under(audit.experiment, audit.sample.rows, edits)
    rises = zip(names, forecasts[0::2] - forecasts[1::2], strict=True)
    return Expectations(tuple(_direction(audit, name, rise) for name, rise in rises if np.isfinite(rise).all()))


def _raised(audit: Audit, name: str) -> list[str]:
    """The features that a key of `[direction]` stands for, if they vary."""
    parts = audit.covariates.variables.get(name, (name,))
    meant = parts if means_all_parts(parts, audit.config.direction) else (name,)
    return [part for part in meant if np.ptp(audit.covariates.values(part))]


def _edit(audit: Audit, features: list[str], sign: int) -> Edit:
    nudges = [_nudge(audit, name, sign) for name in features]
    columns: dict[Stream, list[int]] = {stream: [n] for stream, n in (audit.covariates.columns[f] for f in features)}

    def overwrite(batch: Inputs, place: slice) -> None:
        for nudge in nudges:
            nudge(batch, place)

    return Edit(columns, overwrite)


def _nudge(audit: Audit, name: str, sign: int) -> Callable[[Inputs, slice], None]:
    """The input stays within the values seen. One with few values, such as a flag, goes to the next of them."""
    covariates, rows = audit.covariates, audit.sample.rows
    stream, column = covariates.columns[name]
    values, levels = covariates.values(name), covariates.levels(name)
    deviations = values.std() if name in covariates.between else covariates.series.deviations(values)[rows]
    sizes = np.broadcast_to(sign * NUDGE * deviations, len(rows))
    lowest, highest = values.min(), values.max()

    def overwrite(batch: Inputs, place: slice) -> None:
        own = batch[stream][..., column]
        if levels is None:
            own[...] = (own.T + sizes[place]).T.clip(lowest, highest)
            covariates.keep_to_values(name, batch)
        else:
            np.copyto(own, levels[(np.searchsorted(levels, own) + sign).clip(0, len(levels) - 1)], where=~np.isnan(own))

    return overwrite


def _direction(audit: Audit, name: str, rise: Array) -> Direction:
    """`rise` is (audited windows, horizon): the forecast with the input raised, less that with it lowered."""
    shares = audit.sample.spreads.shares(rise.T, between=audit.covariates.between.issuperset(_raised(audit, name))).T
    moved = np.abs(shares).mean(axis=1)
    wrong = (-shares if audit.config.direction[name] == "up" else shares).clip(0).mean(axis=1)
    # A series that goes mostly the wrong way would be lost in the sum over all.
    series = audit.backtest.series.codes[audit.sample.rows]
    counts, all_moves, wrong_moves = np.bincount(series), np.bincount(series, moved), np.bincount(series, wrong)
    against = wrong_moves / np.where(all_moves > 0, all_moves, np.inf)
    judged = (counts >= SEVERAL) & audit.backtest.series.several
    mostly = (against > 0.5) & (against >= audit.config.thresholds["against_direction"])
    contrary = np.flatnonzero(judged & mostly & (all_moves >= RESPONSIVE * counts * moved.mean()))
    names, overall = audit.backtest.series_names(), float(wrong.sum() / (moved.sum() or 1))
    worst = {names[code]: float(against[code]) for code in sorted(contrary, key=lambda n: -against[n])[:MOST_NAMED]}
    return Direction(
        feature=name,
        rise=audit.sample.blocks.mean(rise),
        against=max([overall, *worst.values()]),
        share=float(moved.mean()),
        overall=overall,
        series=int(judged.sum()),
        contrary=len(contrary),
        worst=worst,
    )
