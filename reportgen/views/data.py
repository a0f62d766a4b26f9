"""Section 1."""

import numpy as np

from reportgen.results import Results
from reportgen.results.common import STREAMS, Array, Estimate, Stream, Tier, record
from reportgen.results.config import Target
from reportgen.results.data import Accuracy, Band, Baseline, Data, History, Rhythm
from reportgen.results.effects import Driver
from reportgen.results.findings import Finding

MOST_INPUTS = 6
MOST_BANDS = 3
MOST_RUNS = 4


@record
class AtStep:
    step: int  # from 1
    value: float


@record
class AccuracyView:
    measured: Accuracy
    rival: Baseline | None
    first: float  # step's error
    last: float
    highest: AtStep
    steps_behind: int  # at which some baseline has less error
    runs_behind: list[tuple[int, int]]  # the first and last of each run of those; empty if they are scattered
    has_trees: bool


@record
class PastInput:
    name: str
    values: Array
    unit: str
    expected: Tier | None


@record
class TrainingView:
    history: History
    scale: float | None  # of its errors; None if no one factor gives real units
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
    calibrated: Finding
    bands: list[Band]
    worst_step: tuple[Band, AtStep] | None
    read_from_values: Rhythm  # what the config left open
    season_unused: bool
    mase_seasonal: bool
    training: TrainingView | None
    inert_layers: dict[str, list[str]]  # by the reason


def data_view(results: Results) -> DataView:
    data, config = results.data, results.config
    past = results.names("dynamic")
    leading = [d.name for d in sorted(results.effects.features, key=Driver.standing) if d.name in past]
    bands = list(data.calibration.bands[:MOST_BANDS]) if data.calibration else []
    baselines = [baseline.name for baseline in data.accuracy.baselines] if data.accuracy else []
    inert: dict[str, list[str]] = {}
    for layer in results.capture.layers:
        if layer.inert:
            inert.setdefault(layer.inert, []).append(layer.name)
    return DataView(
        data=data,
        accuracy=_accuracy(data.accuracy, results.conclusion.rival) if data.accuracy else None,
        example_series=list(dict.fromkeys(e.series for e in data.examples if e.series and data.counts.series > 1)),
        inputs=[
            PastInput(name, data.window[:, past.index(name)], config.units_of(name).unit, config.expected(name))
            for name in leading[:MOST_INPUTS]
            if data.window is not None
        ],
        inputs_cut_short=len(past) > MOST_INPUTS,
        widths={stream: len(results.names(stream)) for stream in STREAMS},
        left_out=data.counts.given - data.counts.usable,
        coverage=list(zip(data.model.quantiles, data.calibration.coverage, strict=True)) if data.calibration else [],
        calibrated=results.finding("quantiles-calibrated"),
        bands=bands,
        worst_step=_worst_step(bands),
        read_from_values=Rhythm(
            past=None if config.target.past else data.rhythm.past,
            step=None if config.step else data.rhythm.step,
            season=None if config.target.season or "seasonal" not in baselines else data.rhythm.season,
        ),
        mase_seasonal=1 < (data.rhythm.season or 0) < data.horizon + data.lookback * bool(data.rhythm.past),
        season_unused=bool(baselines and (config.target.season or 0) > 1 and "seasonal" not in baselines),
        training=_training(data.history, config.target) if data.history else None,
        inert_layers=inert,
    )


def _accuracy(accuracy: Accuracy, rival: str | None) -> AccuracyView:
    steps, best = (
        accuracy.by_step,
        np.min([baseline.by_step for baseline in accuracy.baselines] or [accuracy.by_step], axis=0),
    )
    behind = np.flatnonzero(best < steps) + 1
    runs = np.split(behind, np.flatnonzero(np.diff(behind) > 1) + 1) if len(behind) else []
    return AccuracyView(
        measured=accuracy,
        rival=next((baseline for baseline in accuracy.baselines if baseline.name == rival), None),
        first=float(steps[0]),
        last=float(steps[-1]),
        highest=AtStep(int(steps.argmax()) + 1, float(steps.max())),
        steps_behind=len(behind),
        runs_behind=[(int(run[0]), int(run[-1])) for run in runs] if len(runs) <= MOST_RUNS else [],
        has_trees=any(baseline.name == "trees" for baseline in accuracy.baselines),
    )


def _worst_step(bands: list[Band]) -> tuple[Band, AtStep] | None:
    found = [(band, AtStep(n + 1, float(share))) for band in bands for n, share in enumerate(band.by_step)]
    return max(found, key=lambda pair: abs(pair[1].value - pair[0].promised), default=None)


def _training(history: History, target: Target) -> TrainingView:
    curve = next(name for name in ("val_loss", "val_mae", "loss", "mae") if name in history.curves)
    scale = target.scale if target.linear else None
    return TrainingView(history, scale, curve, history.lowest(curve), float(history.positions[-1]))
