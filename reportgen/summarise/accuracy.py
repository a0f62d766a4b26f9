"""Section 1: errors against the actuals, beside the baselines'."""

import numpy as np

from reportgen.inputs.windows import Windows
from reportgen.measure.forecasts import Forecasts
from reportgen.plan.plan import Plan
from reportgen.plan.timeline import series_codes
from reportgen.plan.track import Track
from reportgen.probe.capabilities import batch_places
from reportgen.results.common import Array
from reportgen.results.data import Accuracy, Baseline, SeriesAccuracy
from reportgen.results.privacy import SEVERAL
from reportgen.summarise.paired import summarise_stretches
from reportgen.summarise.scope import Scope

LISTED_SERIES = 12


def summarise_accuracy(
    plan: Plan, own: Forecasts, forecasts: dict[str, Array], cross_fitted: bool, scope: Scope
) -> Accuracy | None:
    if plan.actual is None or own.errors is None or own.window_mae is None:
        return None
    mean, mae, bias = scope.mean, own.window_mae, own.errors.mean(axis=1)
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
        worst_series=tuple(
            [row for row in series if plan.config.include_windows or row.windows >= SEVERAL][:LISTED_SERIES]
        ),
        series_behind=sum(row.baseline_mae is not None and row.baseline_mae < row.mae for row in series),
        wape=float(mae.mean() / size) if (size := np.abs(plan.actual).mean()) else None,
        mase=_mase(plan, mae),
        stretches=summarise_stretches(plan, own, plan.actual, own.errors, scope),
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


def _mase(plan: Plan, mae: Array) -> float | None:
    """Each series is scaled by its own seasonal change, in training if it was there, and the windows are averaged."""
    scales = _seasonal_changes(plan, plan.held_out)
    if plan.training and (plan.training.windows.series is None) == (plan.windows.series is None):
        scales |= _seasonal_changes(plan, plan.training)
    names, codes = _names_and_codes(plan.windows)
    own = np.array([scales.get(name, 0.0) for name in names])[codes]
    return float(np.mean(mae[own > 0] / own[own > 0])) if own.any() else None


def _names_and_codes(windows: Windows) -> tuple[list[str], Array]:
    return [""] if windows.series is None else np.unique(windows.series).tolist(), series_codes(windows)


def _seasonal_changes(plan: Plan, track: Track) -> dict[str, float]:
    """By series, the mean change of the target over one season or, if the windows hold none, over one step."""
    names, codes = _names_and_codes(track.windows)
    changes = np.empty(len(codes))
    for rows in batch_places(len(codes), 8192):
        known = [
            part
            for part in (track.real_past(rows), None if track.actual is None else track.actual[rows])
            if part is not None
        ]
        if sum(part.shape[1] for part in known) < 2:
            return {}
        values = np.hstack(known)
        lag = season if (season := plan.rhythm.season) and season < values.shape[1] else 1
        changes[rows] = np.abs(values[:, lag:] - values[:, :-lag]).mean(axis=1)
    means = np.bincount(codes, changes) / np.bincount(codes)
    return {name: float(mean) for name, mean in zip(names, means, strict=True) if mean}
