"""Section 1: the data, the model, and whether the model is any good."""

import numpy as np
from scipy import stats

from reportgen.analysis.accuracy import measure_accuracy, measure_calibration
from reportgen.analysis.baselines import past_target
from reportgen.analysis.blocks import spans_dates
from reportgen.analysis.overlap import count_shared
from reportgen.analysis.study import Study, mean_difference
from reportgen.results.common import Array
from reportgen.results.data import Counts, Data, Drift, Example, History, Leak
from reportgen.sampling import stratified

DRIFT_VALUES = 20_000
LEAK_WINDOWS = 2048
ROWS_PER_COEFFICIENT = 5  # with fewer, a regression can fit anything


def measure_data(study: Study, history: History | None) -> Data:
    windows, train = study.windows, study.train
    shown = example_rows(study) if study.config.include_windows else {}
    return Data(
        counts=Counts(
            given=windows.given,
            usable=len(windows),
            audited=len(study.rows),
            train=len(train) if train else None,
            series=1 if windows.series is None else len(np.unique(windows.series)),
            blocks=study.over_audited.count,
            enough=study.over_audited.enough,
            spans_dates=spans_dates(study.timeline, study.blocks),
        ),
        lookback=windows.lookback,
        horizon=study.probe.horizon,
        future_steps=windows.inputs["future"].shape[1] if windows.names["future"] else 0,
        model=study.probe.model,
        history=history,
        target_spread=None if study.actual is None else mean_difference(study.actual[study.rows]),
        window=_real_past(study, shown["typical"]) if shown else None,
        examples=tuple(_example(study, kind, row) for kind, row in shown.items()),
        accuracy=measure_accuracy(study),
        calibration=measure_calibration(study),
        drift=_drift(study),
        leak=_leak(study),
        shared_with_train=count_shared(windows.inputs, train.inputs) if train else 0,
    )


def example_rows(study: Study) -> dict[str, int]:
    """The windows that the report draws: those with the median and the largest error or, lacking a target, forecast."""
    ranked = np.argsort(study.forecast.mean(axis=1) if study.window_mae is None else study.window_mae, kind="stable")
    return {
        "typical": int(ranked[len(ranked) // 2]),
        "highest" if study.window_mae is None else "worst": int(ranked[-1]),
    }


def _example(study: Study, kind: str, row: int) -> Example:
    windows, levels = study.windows, study.probe.model.quantiles
    outer = [np.argmin(levels), np.argmax(levels)] if len(levels) > 1 else None
    return Example(
        kind=kind,  # type: ignore[arg-type]
        number=int(windows.numbers[row]) + 1,
        time=windows.when(row),
        series=None if windows.series is None else str(windows.series[row]),
        past=past_target(study, row),
        forecast=study.forecast[row].copy(),
        actual=None if study.actual is None else study.actual[row].copy(),
        band=None if outer is None else study.quantile_forecasts[row].T[outer],
        mae=None if study.window_mae is None else float(study.window_mae[row]),
    )


def _real_past(study: Study, row: int) -> Array:
    units = [study.config.units_of(name) for name in study.windows.names["dynamic"]]
    return np.asarray(study.windows.inputs["dynamic"][row] * [u.scale for u in units] + [u.offset for u in units])


def _drift(study: Study) -> tuple[Drift, ...] | None:
    if study.train is None:
        return None
    rng, found = study.rng("drift"), []
    for name, (stream, column) in study.columns.items():
        then, now = (inputs[stream][..., column].ravel() for inputs in (study.train.inputs, study.audited))
        then, now = (values[stratified(len(values), DRIFT_VALUES, rng)].astype("f8") for values in (then, now))
        distance = stats.wasserstein_distance(then, now)
        # A feature that never varied in training has no yardstick: any other value counts as one deviation.
        yardstick = float(then.std() if np.ptp(then) else distance or 1)
        level = study.over_audited.mean(study.window_means(name))
        noise = 0.0 if level.low is None or not np.ptp(then) else float(np.ptp(level.bounds())) / 2
        means = (study.config.units_of(name).real(float(values.mean())) for values in (then, now))
        found.append(Drift(name, float(distance) / yardstick, noise / yardstick, *means))
    return tuple(found)


def _leak(study: Study) -> Leak | None:
    future, horizon = study.windows.inputs["future"], study.probe.horizon
    if study.actual is None or not future.size or future.shape[1] < horizon:
        return None
    rows = stratified(len(future), LEAK_WINDOWS, study.rng("leak"))
    x, y = future[rows, -horizon:].reshape(-1, future.shape[2]).astype("f8"), study.actual[rows].ravel()
    if len(y) < ROWS_PER_COEFFICIENT * (x.shape[1] + 1) or not np.ptp(y):
        return None
    x, y = x - x.mean(axis=0), y - y.mean()
    x /= np.linalg.norm(x, axis=0).clip(1e-30)
    residual = y - x @ np.linalg.lstsq(x, y)[0]
    return Leak(float(1 - residual @ residual / (y @ y)), study.windows.names["future"][np.abs(y @ x).argmax()])
