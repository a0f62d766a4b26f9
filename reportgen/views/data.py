"""Section 1."""

from reportgen.results import Results
from reportgen.results.common import STREAMS, Array, Estimate, Stream, Tier, record
from reportgen.results.data import Accuracy, Data, History
from reportgen.results.findings import Finding, Status, worst_status
from reportgen.views.checks import having
from reportgen.views.features import leading

MOST_INPUTS = 9
MOST_DRIFTED = 8


@record
class AtStep:
    step: int  # from 1
    value: float


@record
class AccuracyView:
    measured: Accuracy
    lowest: AtStep
    highest: AtStep
    steps_ahead: int  # at which the model has less error than the best baseline


@record
class PastInput:
    name: str
    values: Array
    unit: str
    expected: Tier | None


@record
class DriftRow:
    name: str
    unit: str
    train_mean: float
    mean: float
    gap: float
    shift: float | None


@record
class TrainingView:
    history: History
    scale: float  # of its errors
    curve: str  # the one that the caption follows
    best: float  # position
    last: float


@record
class DataView:
    data: Data
    accuracy: AccuracyView | None
    example_series: list[str]
    inputs: list[PastInput]
    inputs_cut_short: bool
    widths: dict[Stream, int]
    left_out: int
    coverage: list[tuple[float, Estimate]]
    calibrated: Status
    leak: Status
    drift: Status
    drifted: list[DriftRow]
    drifted_count: int
    training: TrainingView | None
    inert_layers: dict[str, list[str]]  # by the reason


def data_view(results: Results) -> DataView:
    data, config = results.data, results.config
    past = results.names("dynamic")
    drifted = sorted(having(results, "drift", "warn"), key=lambda found: -(found.value or 0))
    inert: dict[str, list[str]] = {}
    for layer in results.capture.layers:
        if layer.inert:
            inert.setdefault(layer.inert, []).append(layer.name)
    return DataView(
        data=data,
        accuracy=_accuracy(data.accuracy) if data.accuracy else None,
        example_series=list(dict.fromkeys(e.series for e in data.examples if e.series and data.counts.series > 1)),
        inputs=[
            PastInput(name, data.window[:, past.index(name)], config.units_of(name).unit, config.expected(name))
            for name in leading(results, past, MOST_INPUTS)
            if data.window is not None
        ],
        inputs_cut_short=len(past) > MOST_INPUTS,
        widths={stream: len(results.names(stream)) for stream in STREAMS},
        left_out=data.counts.given - data.counts.usable,
        coverage=list(zip(data.model.quantiles, data.calibration.coverage, strict=True)) if data.calibration else [],
        calibrated=worst_status(results.findings, "quantiles-calibrated"),
        leak=worst_status(results.findings, "target-leak"),
        drift=worst_status(results.findings, "drift"),
        drifted=[_drift_row(results, found) for found in drifted[:MOST_DRIFTED]],
        drifted_count=len(drifted),
        training=_training(data.history, config.target.scale) if data.history else None,
        inert_layers=inert,
    )


def _accuracy(accuracy: Accuracy) -> AccuracyView:
    steps = accuracy.by_step
    lowest, highest = (AtStep(int(step) + 1, float(steps[step])) for step in (steps.argmin(), steps.argmax()))
    ahead = int((steps < accuracy.baselines[0].by_step).sum()) if accuracy.baselines else 0
    return AccuracyView(accuracy, lowest, highest, ahead)


def _drift_row(results: Results, found: Finding) -> DriftRow:
    row = next(row for row in results.data.drift or () if row.feature == found.subject)
    unit = results.config.units_of(row.feature).unit
    return DriftRow(row.feature, unit, row.train_mean, row.mean, abs(row.mean - row.train_mean), found.value)


def _training(history: History, scale: float) -> TrainingView:
    curve = next(name for name in ("val_loss", "val_mae", "loss", "mae") if name in history.curves)
    return TrainingView(history, scale, curve, history.lowest(curve), float(history.positions[-1]))
