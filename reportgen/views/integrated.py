"""Section 10."""

import numpy as np

from reportgen.results import Results
from reportgen.results.common import Array, Estimate, record
from reportgen.results.findings import Status, worst_status
from reportgen.results.integrated import Integrated, Response, Waterfall
from reportgen.views.attention import spread_evenly
from reportgen.views.features import FeatureRows, Leader, PastMap, by_row, feature_rows, leader, past_map

MOST_PARTS = 6


@record
class PastCells:
    cells: PastMap
    name: str  # of the largest
    lag: int
    size: float


@record
class Steps:
    """One waterfall."""

    waterfall: Waterfall
    kind: str
    actual: float | None
    parts: list[tuple[str, float]]  # largest first
    others: int  # drivers too small to draw singly
    rest: float  # their sum


@record
class Curve:
    feature: str
    unit: str
    values: Array
    span: float
    by_step: dict[int, Array]  # the steps that are drawn, from 1
    least_rise: float  # among those, from the first value to the last
    most_rise: float


@record
class IntegratedView:
    measured: Integrated
    top: Leader | None
    steepest: Leader | None
    blind: list[str]
    complete: Status
    learned: Status
    rows: FeatureRows
    bars: list[Estimate | None]
    saliency_bars: list[Estimate | None]
    past: PastCells | None
    waterfalls: list[Steps]
    curves: list[Curve]


def integrated_view(results: Results) -> IntegratedView:
    measured, rows = results.integrated, feature_rows(results)
    top = leader(results, measured.features)
    return IntegratedView(
        measured=measured,
        top=top,
        steepest=leader(results, results.scaled_saliency),
        blind=results.without(measured.features),
        complete=worst_status(results.findings, "ig-complete"),
        learned=worst_status(results.findings, "depends-on-weights"),
        rows=rows,
        bars=by_row(results, measured.features, rows),
        saliency_bars=by_row(results, results.scaled_saliency, rows),
        past=_past(results, measured.past) if top and measured.past is not None else None,
        waterfalls=[_steps(results, waterfall) for waterfall in measured.waterfalls if top],
        curves=[
            _curve(results, found) for found in measured.responses if results.judgement.tier(found.feature) != "low"
        ],
    )


def _past(results: Results, past: Array) -> PastCells:
    cells = past_map(results, past)
    row, step = np.unravel_index(cells.values.argmax(), cells.values.shape)
    return PastCells(cells, cells.names[row], len(past) - int(step), float(cells.values.max()))


def _steps(results: Results, waterfall: Waterfall) -> Steps:
    example = results.data.examples[waterfall.example]
    ranked = sorted(waterfall.parts.items(), key=lambda part: -abs(part[1]))
    shown = MOST_PARTS if len(ranked) > MOST_PARTS + 1 else len(ranked)
    actual = None if example.actual is None else float(example.actual[waterfall.step - 1])
    rest = sum(part for _, part in ranked[shown:])
    return Steps(waterfall, example.kind, actual, ranked[:shown], len(ranked) - shown, rest)


def _curve(results: Results, response: Response) -> Curve:
    by_step = {step + 1: response.forecast[:, step] for step in spread_evenly(results.data.horizon, 3)}
    rises = [float(forecast[-1] - forecast[0]) for forecast in by_step.values()]
    unit, span = results.config.units_of(response.feature).unit, float(np.ptp(response.values))
    return Curve(response.feature, unit, response.values, span, by_step, min(rises), max(rises))
