"""Changing something and forecasting again. `intervene` is the one place where that is done."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from reportgen.errors import InputError
from reportgen.experiment.donors import Permutation
from reportgen.experiment.experiment import Experiment
from reportgen.models.adapter import Batch
from reportgen.models.description import Gap, failure
from reportgen.models.interventions import Ablation, Edit
from reportgen.records import Array, Inputs, record
from reportgen.results.effect import Effect
from reportgen.stats.estimate import Estimate

NOT_FINITE = "its forecasts were NaN or infinite"
NO_ERROR = 1e-4  # of the spread: a rise over so small an error is one over rounding

Changed = Iterator[tuple[int, Array]]
type Reduce[T] = Callable[[slice, Callable[[], Array], Changed], T]
"""Takes a batch's place among the trials, a way to get its unchanged outputs, and its outputs under each change."""


def intervene[T](
    experiment: Experiment, rows: Array, changes: Sequence[Any], reduce: Reduce[T], donors: Array | None = None
) -> Iterator[T]:
    """Forecast those windows under each change, a batch at a time. The changes are all edits, or all ablations.

    Where the model raises under an edit, its forecasts are NaN, which costs only the number that needed them.
    """
    model = experiment.model

    def forecast(batch: Batch) -> Array:
        try:
            return model.forecast(batch)
        except MemoryError:
            raise
        except Exception as error:
            experiment.refusal = experiment.refusal or failure(error.__cause__ or error, theirs=True)
            return np.full((len(batch["dynamic"]), *experiment.outputs.shape[1:]), np.nan)

    def work(place: slice) -> T:
        batch = experiment.batch(rows[place])
        if not isinstance(changes[0], Edit):
            assert model.ablate
            assert donors is not None
            unchanged, changed = model.ablate(batch, experiment.batch(donors[place]), changes)
            return reduce(place, lambda: unchanged, changed)
        if model.shortcut and len(changes) > 1:
            with suppress(Exception):  # it only saves time, so plain forecasts can do its work
                unchanged, changed = model.shortcut(batch, changes, place)
                return reduce(place, lambda: unchanged, changed)
        edited = (batch.with_inputs(edit.applied(batch, place)) for edit in changes)
        return reduce(place, partial(model.forecast, batch), enumerate(map(forecast, edited)))

    return model.in_batches(work, len(rows))


def forecasts_under(experiment: Experiment, rows: Array, edits: Sequence[Edit]) -> Array:
    """(edits, trials, horizon): the explained forecast of those windows under each edit, in real units."""
    forecasts = np.empty((len(edits), len(rows), experiment.backtest.horizon))

    def keep(place: slice, _: object, changed: Changed) -> None:
        for n, outputs in changed:
            forecasts[n, place] = experiment.real(outputs, rows[place])

    if edits:
        list(intervene(experiment, rows, edits, keep))
    if not np.isfinite(forecasts).all():
        experiment.refusal = experiment.refusal or Gap("failed", NOT_FINITE)
    return forecasts


def forecast_with(experiment: Experiment, rows: Array, overwrite: Callable[[Inputs, slice], None]) -> Array:
    """(trials, horizon), under one edit that may change any input."""
    every = {stream: list(range(len(names))) for stream, names in experiment.covariates.windows.names.items()}
    return forecasts_under(experiment, rows, [Edit(every, overwrite)])[0]


@record
class Change:
    """What one intervention did, in real units. Values by step are of the explained forecast, over all trials."""

    trials: Permutation
    uses_donors: bool
    by_output: Array  # (trials, outputs) mean |change in forecast| at the explained quantile
    size: Array  # (trials,) the same, of the explained output
    mae_change: Array  # (trials,)
    width_change: Array  # (trials,) mean |change in the width of the outermost prediction interval|
    size_by_step: Array
    square_by_step: Array
    mae_change_by_step: Array

    @property
    def finite(self) -> bool:
        return bool(np.isfinite(self.by_output).all() and np.isfinite(self.width_change).all())


def measure_changes(
    experiment: Experiment, trials: Permutation, changes: Sequence[Edit] | Sequence[Ablation], stage: str
) -> list[Change]:
    if not changes:
        return []
    layout, actual = experiment.layout, experiment.backtest.actual
    rows = experiment.sample.rows[trials.places]
    complete = experiment.covariates.windows.complete
    gapped = ~(complete[rows] & complete[trials.donors])
    by_output = np.empty((len(changes), len(rows), layout.outputs))
    mae_change, width_change = np.empty((2, len(changes), len(rows)))

    def reduce(place: slice, unchanged: Callable[[], Array], changed: Changed) -> tuple[slice, Array]:
        def real(outputs: Array) -> Array:
            """(windows, horizon, outputs + 1): each output at the explained quantile, and last the interval's width."""
            width = layout.width(experiment.scale.real(outputs[..., layout.output_index], rows[place]))
            return np.dstack([experiment.by_output(outputs[:, :, layout.quantile_index], rows[place]), width])

        before = real(unchanged())
        errors = 0.0 if actual is None else before[..., layout.output_index] - actual[rows[place]]
        by_step = np.empty((len(changes), 3, layout.horizon))
        for n, outputs in changed:
            with np.errstate(invalid="ignore"):
                change = real(outputs) - before
            if gapped.any():  # two windows' gaps together may be more than the model takes, which then shows no move
                change[gapped[place] & ~np.isfinite(change).all(axis=(1, 2))] = 0
            change[np.isinf(change)] = np.nan
            size, sizes = np.abs(change[..., layout.output_index]), np.abs(change).mean(axis=1)
            worse = np.abs(errors + change[..., layout.output_index]) - np.abs(errors)
            by_output[n, place], width_change[n, place] = sizes[:, :-1], sizes[:, -1]
            mae_change[n, place] = worse.mean(axis=1)
            by_step[n] = size.sum(axis=0), np.square(size).sum(axis=0), worse.sum(axis=0)
        return place, by_step

    means = np.zeros((len(changes), 3, layout.horizon))
    for place, by_step in intervene(experiment, rows, changes, reduce, trials.donors):
        means += by_step / len(rows)
        experiment.progress(stage, place.stop / len(rows))
    if np.isnan(by_output).any() and isinstance(changes[0], Edit):
        experiment.refusal = experiment.refusal or Gap("failed", NOT_FINITE)
    sizes = by_output[:, :, layout.output_index]
    return [
        Change(trials, change.uses_donors, by_output[n], sizes[n], mae_change[n], width_change[n], *means[n])
        for n, change in enumerate(changes)
    ]


def trial_mean(experiment: Experiment, change: Change, values: Array, floor: float = -np.inf) -> Estimate:
    """The mean of `values`, which has one number for each of the change's trials."""
    count, trials = len(experiment.sample), change.trials
    rounds = len(values) // count
    by_window = np.bincount(trials.places, values, count) / rounds
    if change.uses_donors:  # leaving out the donors' share of the noise would make intervals too narrow
        by_window += np.bincount(trials.donor_places, values - values.mean(), count) / rounds
    return experiment.sample.blocks.mean(by_window, floor)


def effect_of(experiment: Experiment, change: Change, *, between: bool = False) -> Effect:
    """Summarise a change. If it was made `between` series, its share is of the spread between them."""
    if not change.finite:
        raise InputError(NOT_FINITE)
    spreads, scored = experiment.sample.spreads, experiment.backtest.actual is not None
    share = None
    if spreads.between if between else spreads.within:
        share = trial_mean(experiment, change, spreads.shares(change.size, change.trials.places, between=between), 0)
    variance = (change.square_by_step - change.size_by_step**2).clip(0)
    mae_change = trial_mean(experiment, change, change.mae_change) if scored else None
    mae = float(experiment.backtest.window_mae[experiment.sample.rows].mean()) if scored else 0.0
    return Effect(
        change=trial_mean(experiment, change, change.size, floor=0),
        share=share,
        mae_change=mae_change,
        by_step=change.size_by_step,
        by_step_error=np.sqrt(variance / len(experiment.sample)),
        mae_change_by_step=change.mae_change_by_step if scored else None,
        mae_rise=mae_change.times(1 / mae) if mae_change and mae > NO_ERROR * spreads.within else None,
    )
