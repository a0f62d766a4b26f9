"""Section 1: the data, the model, and whether the model is any good."""

import numpy as np
from scipy import stats

from reportgen.measure.forecasts import Forecasts
from reportgen.measure.measurements import Measurements
from reportgen.plan.fingerprints import hash_last_axis, powers
from reportgen.plan.plan import Plan
from reportgen.plan.sampling import stratified
from reportgen.results.common import Array, Inputs
from reportgen.results.data import Counts, Data, Drift, Example, ExampleKind, History, Leak
from reportgen.summarise.accuracy import summarise_accuracy, summarise_calibration
from reportgen.summarise.scope import Scope, mean_difference

DRIFT_VALUES = 20_000
LEAK_WINDOWS = 2048
ROWS_PER_COEFFICIENT = 5  # with fewer, a regression can fit anything


def summarise_data(plan: Plan, measured: Measurements, scope: Scope, history: History | None) -> Data:
    windows, train, own = plan.windows, plan.train, measured.forecasts
    shown = own.examples if plan.config.include_windows else {}
    return Data(
        counts=Counts(
            given=windows.given,
            usable=len(windows),
            audited=len(plan.rows),
            train=len(train) if train else None,
            series=1 if windows.series is None else len(np.unique(windows.series)),
            blocks=scope.block_count,
            enough=scope.enough,
            spans_dates=plan.timeline.spans_dates(scope.blocks),
        ),
        lookback=windows.lookback,
        horizon=plan.horizon,
        future_steps=windows.inputs["future"].shape[1] if windows.names["future"] else 0,
        model=measured.model,
        history=history,
        target_spread=None if plan.actual is None else mean_difference(plan.actual[plan.rows]),
        window=_real_past(plan, shown["typical"]) if shown else None,
        examples=tuple(_example(plan, own, kind, row) for kind, row in shown.items()),
        accuracy=summarise_accuracy(plan, own, scope),
        calibration=summarise_calibration(plan, own, scope),
        drift=_drift(plan, scope),
        leak=_leak(plan),
        shared_with_train=count_shared(windows.inputs, train.inputs) if train else 0,
    )


def _example(plan: Plan, own: Forecasts, kind: ExampleKind, row: int) -> Example:
    windows, levels = plan.windows, own.layout.quantiles
    outer = [np.argmin(levels), np.argmax(levels)] if len(levels) > 1 else None
    past = plan.past_target(np.array([row]))
    return Example(
        kind=kind,
        number=int(windows.numbers[row]) + 1,
        time=windows.when(row),
        series=None if windows.series is None else str(windows.series[row]),
        past=None if past is None else past[0],
        forecast=own.point[row].copy(),
        actual=None if plan.actual is None else plan.actual[row].copy(),
        band=None if outer is None else own.quantiles[row].T[outer],
        mae=None if own.window_mae is None else float(own.window_mae[row]),
    )


def _real_past(plan: Plan, row: int) -> Array:
    columns = zip(plan.windows.names["dynamic"], plan.windows.inputs["dynamic"][row].T.astype("f8"), strict=True)
    return np.column_stack([plan.config.units_of(name).real(values) for name, values in columns])


def _drift(plan: Plan, scope: Scope) -> tuple[Drift, ...] | None:
    if plan.train is None:
        return None
    rng, found = plan.rng("drift"), []
    for name, (stream, column) in plan.columns.items():
        then, now = (inputs[stream][..., column].ravel() for inputs in (plan.train.inputs, plan.audited))
        then, now = (values[stratified(len(values), DRIFT_VALUES, rng)].astype("f8") for values in (then, now))
        distance = stats.wasserstein_distance(then, now)
        # A feature that never varied in training has no yardstick: any other value counts as one deviation.
        yardstick = float(then.std() if np.ptp(then) else distance or 1)
        level = scope.audited_mean(plan.window_means(name))
        noise = 0.0 if level.low is None or not np.ptp(then) else float(np.ptp(level.bounds())) / 2
        means = (plan.config.units_of(name).real(float(values.mean())) for values in (then, now))
        found.append(Drift(name, float(distance) / yardstick, noise / yardstick, *means))
    return tuple(found)


def _leak(plan: Plan) -> Leak | None:
    future, horizon = plan.windows.inputs["future"], plan.horizon
    if plan.actual is None or not future.size or future.shape[1] < horizon:
        return None
    rows = stratified(len(future), LEAK_WINDOWS, plan.rng("leak"))
    x, y = future[rows, -horizon:].reshape(-1, future.shape[2]).astype("f8"), plan.actual[rows].ravel()
    if len(y) < ROWS_PER_COEFFICIENT * (x.shape[1] + 1) or not np.ptp(y):
        return None
    x, y = x - x.mean(axis=0), y - y.mean()
    x /= np.linalg.norm(x, axis=0).clip(1e-30)
    residual = y - x @ np.linalg.lstsq(x, y)[0]
    return Leak(float(1 - residual @ residual / (y @ y)), plan.windows.names["future"][np.abs(y @ x).argmax()])


def count_shared(windows: Inputs, others: Inputs) -> int:
    """How many of `windows` have exactly the inputs of one of `others`."""

    def fingerprints(inputs: Inputs) -> Array:
        parts = [hash_last_axis(values.reshape(len(values), values[0].size)) for values in inputs.values()]
        return np.stack(parts, axis=1) @ powers(len(parts))

    return int(np.isin(fingerprints(windows), fingerprints(others)).sum())
