"""Section 1: errors against the actuals, beside the baselines'."""

import numpy as np

from reportgen.measure.baselines import forecast_baselines
from reportgen.measure.forecasts import Forecasts
from reportgen.plan.plan import Plan
from reportgen.results.common import Array
from reportgen.results.data import Accuracy, Baseline, Calibration, SeriesAccuracy
from reportgen.summarise.scope import Scope

LISTED_SERIES = 12


def summarise_accuracy(plan: Plan, own: Forecasts, scope: Scope) -> Accuracy | None:
    if plan.actual is None or own.errors is None or own.window_mae is None:
        return None
    mean, mae, bias = scope.mean, own.window_mae, own.errors.mean(axis=1)
    forecasts, cross_fitted = forecast_baselines(plan, plan.actual, scope.blocks)
    baselines, maes = [], {}
    for name, forecast in forecasts.items():
        errors = np.abs(forecast - plan.actual)
        maes[name] = errors.mean(axis=1)
        baselines.append(Baseline(name, mean(maes[name], floor=0), mean(mae - maes[name]), errors.mean(axis=0)))
    baselines.sort(key=lambda baseline: baseline.mae.value)
    series = _by_series(plan, mae, bias, maes[baselines[0].name] if baselines else None)
    return Accuracy(
        mse=float(np.square(own.errors).mean()),
        mae=mean(mae, floor=0),
        bias=mean(bias),
        by_step=np.abs(own.errors).mean(axis=0),
        baselines=tuple(baselines),
        cross_fitted=cross_fitted,
        worst_series=tuple(series[:LISTED_SERIES]),
        series_behind=sum(row.baseline_mae is not None and row.baseline_mae < row.mae for row in series),
    )


def _by_series(plan: Plan, mae: Array, bias: Array, baseline_mae: Array | None) -> list[SeriesAccuracy]:
    if plan.windows.series is None:
        return []
    names, codes, counts = np.unique(plan.windows.series, return_inverse=True, return_counts=True)
    if len(names) == 1:
        return []
    maes, biases, rivals = (
        [None] * len(names) if values is None else (np.bincount(codes, values) / counts).tolist()
        for values in (mae, bias, baseline_mae)
    )
    rows = map(SeriesAccuracy, names.tolist(), counts.tolist(), maes, rivals, biases)  # type: ignore[arg-type]
    return sorted(rows, key=lambda row: -row.mae)


def summarise_calibration(plan: Plan, own: Forecasts, scope: Scope) -> Calibration | None:
    levels, forecasts = own.layout.quantiles, own.quantiles
    if not levels or plan.actual is None:
        return None
    below, tied = (compare(plan.actual[:, :, None], forecasts).mean(axis=1) for compare in (np.less, np.equal))
    # Ties, as at a floor of zero, may count on either side.
    covered = below + tied * np.clip((levels - below.mean(axis=0)) / tied.mean(axis=0).clip(1e-12), 0, 1)
    crossing = (np.diff(forecasts[:, :, np.argsort(levels)], axis=2) < 0).any(axis=2).mean()
    return Calibration(tuple(scope.mean(column, 0, 1) for column in covered.T), float(crossing))
