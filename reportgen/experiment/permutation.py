"""Giving each audited window another window's values for some of its inputs."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from reportgen.backtest.covariates import Covariates
from reportgen.experiment.donors import Permutation
from reportgen.experiment.experiment import Experiment
from reportgen.experiment.interventions import Change, forecasts_under, measure_changes
from reportgen.models.interventions import Edit
from reportgen.records import Array, Inputs, Stream


class Part(NamedTuple):
    """Some features, and the range of their steps if not all."""

    members: tuple[str, ...]
    start: int | None = None
    stop: int | None = None


def is_between(covariates: Covariates, part: Part) -> bool:
    """Whether it only tells series apart. The static stream counts as that if any of its inputs does."""
    if covariates.between.isdisjoint(part.members):
        return False
    if part.members == covariates.windows.names["static"]:
        return True
    return not any(np.ptp(covariates.values(name), axis=0).any() for name in set(part.members) - covariates.between)


def permute(experiment: Experiment, parts: list[Part]) -> dict[Part, Change | None]:
    """What permuting each part does, or None if the model then has no forecast. One that never changes is left out."""
    changes: dict[Part, Change] = {}
    for trials, stage, own_parts in _by_permutation(experiment, parts):
        edits = _edits(experiment, own_parts, trials)
        changes |= zip(edits, measure_changes(experiment, trials, list(edits.values()), stage), strict=True)
    return {part: change if change.finite else None for part, change in changes.items()}


def permuted_forecasts(experiment: Experiment, parts: list[Part], places: Array) -> dict[Part, Array]:
    """(windows, horizon) for each part: the forecasts of some audited windows, in their first trial."""
    forecasts: dict[Part, Array] = {}
    for trials, _, own_parts in _by_permutation(experiment, parts):
        edits = _edits(experiment, own_parts, trials.take(places))
        changed = forecasts_under(experiment, experiment.sample.rows[places], list(edits.values()))
        forecasts |= zip(edits, changed, strict=True)
    return forecasts


def _by_permutation(experiment: Experiment, parts: list[Part]) -> list[tuple[Permutation, str, list[Part]]]:
    between = [part for part in parts if is_between(experiment.covariates, part)]
    return [
        (experiment.within_series, "Swapping inputs", [part for part in parts if part not in between]),
        (experiment.between_series, "Swapping series", between),
    ]


def _edits(experiment: Experiment, parts: Iterable[Part], trials: Permutation) -> dict[Part, Edit]:
    return {part: edit for part in parts if (edit := _edit(experiment, part, trials))}


def _edit(experiment: Experiment, part: Part, trials: Permutation) -> Edit | None:
    given, rows = experiment.covariates.windows.stream_as_given, experiment.sample.rows[trials.places]
    columns: dict[Stream, list[int]] = {}
    for name in part.members:
        stream, column = experiment.covariates.columns[name]
        columns.setdefault(stream, []).append(column)

    def cells(stream: Stream) -> tuple[slice | list[int], ...]:
        steps = () if stream == "static" else (slice(part.start, part.stop),)
        return slice(None), *steps, columns[stream]

    def overwrite(batch: Inputs, place: slice) -> None:
        for stream, values in batch.items():
            values[cells(stream)] = given(stream, trials.donors[place])[cells(stream)]

    def differs(stream: Stream, place: slice) -> bool:
        own, lent = given(stream, rows[place]), given(stream, trials.donors[place])
        return not np.array_equal(own[cells(stream)], lent[cells(stream)], equal_nan=True)

    changes = any(differs(stream, place) for stream in columns for place in experiment.chunks(len(rows)))
    return Edit(columns, overwrite) if changes else None
