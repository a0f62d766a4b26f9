"""Section 1: the data, the model, and whether the model is any good."""

import numpy as np

from reportgen.measure.forecasts import Forecasts
from reportgen.measure.measurements import Measurements
from reportgen.plan.plan import Plan
from reportgen.plan.timeline import Timeline
from reportgen.results.common import Array
from reportgen.results.data import Accuracy, Counts, Data, Example, ExampleKind, History
from reportgen.summarise.calibration import summarise_calibration
from reportgen.summarise.fairness import far_out
from reportgen.summarise.scope import Scope, mean_difference


def summarise_data(
    plan: Plan, measured: Measurements, accuracy: Accuracy | None, scope: Scope, history: History | None
) -> Data:
    windows, train, own = plan.windows, plan.train, measured.forecasts
    shown = own.examples if plan.config.include_windows else {}
    return Data(
        counts=Counts(
            given=windows.given,
            usable=len(windows),
            audited=len(plan.rows),
            train=len(train) if train else None,
            series=len(plan.series.sizes) if windows.series is None else len(np.unique(windows.series)),
            blocks=scope.block_count,
            enough=scope.enough,
            spans_dates=plan.timeline.spans_dates(scope.blocks),
            within_series=plan.series.several,
            unused_arrays=windows.unused,
            reordered=any(_reordered(track.timeline) for track in (plan.held_out, plan.training) if track),
            hidden_overlap=plan.timeline.reach > 1 and plan.timeline.time is None and not plan.timeline.chains,
        ),
        lookback=windows.lookback,
        horizon=plan.horizon,
        future_steps=windows.inputs["future"].shape[1] if windows.names["future"] else 0,
        model=measured.model,
        history=history,
        target_spread=None if plan.actual is None else _spread_without_outliers(plan.actual, plan.rows),
        window=_real_past(plan, shown["typical"]) if shown else None,
        examples=tuple(make_example(plan, own, kind, row) for kind, row in shown.items()),
        accuracy=accuracy,
        calibration=summarise_calibration(plan, own, scope),
        rhythm=plan.rhythm,
    )


def _reordered(timeline: Timeline) -> bool:
    return timeline.unnamed_series or bool(timeline.time is None and timeline.chains and timeline.chains.by_shape)


def _spread_without_outliers(actual: Array, rows: Array) -> float:
    return mean_difference(np.where(far_out(actual), np.median(actual), actual)[rows])


def make_example(plan: Plan, own: Forecasts, kind: ExampleKind, row: int) -> Example:
    windows, levels = plan.windows, own.layout.quantiles
    outer = [np.argmin(levels), np.argmax(levels)] if len(levels) > 1 else None
    past = plan.held_out.real_past(np.array([row]))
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
