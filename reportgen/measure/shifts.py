"""How far the forecast of each window moves under a change."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import numpy as np

from reportgen.errors import InputError
from reportgen.plan.donors import Swaps
from reportgen.plan.plan import Plan
from reportgen.probe.capabilities import Probe
from reportgen.probe.changes import Edit, Variants, forecast_edits
from reportgen.progress import Progress
from reportgen.results.common import Array, Inputs, record

R = TypeVar("R")
Vary = Callable[[Inputs, slice], Variants]


@record
class Shift:
    """One change's effect, in real units. The last two axes are quantiles and outputs."""

    rows: Array  # the audited window of each trial
    swaps: Swaps | None  # if another window lent its values
    size: Array  # (trials, ...) mean |change| over the steps
    harm: Array | None  # (trials, ...) change in MAE
    size_by_step: Array  # (horizon, ...) means over the trials
    square_by_step: Array
    harm_by_step: Array | None
    widening: Array  # (trials,) mean |change in the width of the explained output's range|


def with_edits(probe: Probe, edits: Sequence[Edit], run: Callable[[Vary], R]) -> R:
    """A shortcut only saves time, so if it fails, plain forecasts do the work."""
    if shortcut := probe.shortcut:
        with suppress(Exception):
            return run(lambda batch, place: shortcut(batch, edits, place))
    return run(lambda batch, place: forecast_edits(probe.forecast, batch, edits, place))


def measure_edits(
    plan: Plan, probe: Probe, edits: Sequence[Edit], trials: Swaps | Array, stage: str, progress: Progress
) -> list[Shift]:
    run = partial(measure_shifts, plan, probe, trials=trials, stage=stage, progress=progress)
    return with_edits(probe, edits, run) if edits else []


def measure_shifts(
    plan: Plan, probe: Probe, vary: Vary, trials: Swaps | Array, stage: str, progress: Progress
) -> list[Shift]:
    """`trials` are rows of the audited windows, with or without donors."""
    rows, swaps = (trials.receivers, trials) if isinstance(trials, Swaps) else (trials, None)
    target = plan.windows.target

    def work(place: slice) -> tuple[Any, ...]:
        usable = plan.rows[rows[place]]
        base, variants = vary(plan.pick(rows[place]), place)
        before = plan.scale.real(base, usable)
        errors = 0.0 if target is None else before - plan.scale.real(target[usable], usable)[:, :, None]
        by_trial, by_step, widening = {}, {}, {}
        for n, forecast in variants:
            change = plan.scale.real(forecast, usable) - before
            size, harm = np.abs(change), np.abs(errors + change) - np.abs(errors)
            by_trial[n] = size.mean(axis=1), harm.mean(axis=1)
            by_step[n] = size.sum(axis=0), np.square(size).sum(axis=0), harm.sum(axis=0)
            widening[n] = np.abs(probe.layout.width(change[..., probe.layout.output_index])).mean(axis=1)
        order = sorted(by_trial)
        return place, *(np.array([found[n] for n in order]) for found in (by_trial, by_step, widening))

    parts, widenings = [], []
    totals: Array = np.zeros(1)
    for place, by_trial, by_step, widening in probe.in_batches(work, len(rows)):
        parts.append(by_trial)
        widenings.append(widening)
        totals = totals + by_step / len(rows)
        progress(stage, place.stop / len(rows))
    if not np.isfinite(totals).all():
        raise InputError("The model returns NaN or infinity when inputs are altered. Guard its logs and divisions.")

    known = target is not None
    return [
        Shift(
            rows, swaps, size, harm if known else None, step_size, step_square, step_harm if known else None, widening
        )
        for (size, harm), (step_size, step_square, step_harm), widening in zip(
            np.concatenate(parts, axis=2), totals, np.hstack(widenings), strict=True
        )
    ]
