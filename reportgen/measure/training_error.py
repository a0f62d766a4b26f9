"""The model's error on windows that it was trained on."""

import numpy as np

from reportgen.measure.naive import from_own_window
from reportgen.plan.plan import Plan
from reportgen.plan.sampling import stratified
from reportgen.plan.track import Track
from reportgen.probe.capabilities import Probe
from reportgen.results.common import Array, record

WINDOWS = 512


@record
class TrainingErrors:
    rows: Array  # among the training windows
    mae: Array
    difficulty: float  # how many times harder the held-out windows are for a naive forecast


def measure_training_errors(plan: Plan, probe: Probe) -> TrainingErrors | None:
    train = plan.training
    if train is None or train.actual is None or plan.actual is None:
        return None
    rows = train.timeline.order[stratified(len(train.windows), WINDOWS, plan.rng("training error"))]
    parts = [probe.forecast(train.windows.take(rows[part])) for part in plan.chunks(len(rows))]
    forecast = train.scale.real(probe.layout.explained(np.concatenate(parts)), rows)
    mae = np.abs(forecast - train.actual[rows]).mean(axis=1)
    if not np.isfinite(mae).all():
        return None
    then, now = (
        _naive_error(plan, train, train.actual, rows),
        _naive_error(plan, plan.held_out, plan.actual, slice(None)),
    )
    return TrainingErrors(rows, mae, now / then if then else 1.0)


def _naive_error(plan: Plan, track: Track, actual: Array, rows: Array | slice) -> float:
    forecasts = [np.median(actual[rows], axis=0), *from_own_window(plan, track, rows).values()]
    return min(float(np.abs(forecast - actual[rows]).mean()) for forecast in forecasts)
