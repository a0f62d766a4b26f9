"""Section 10."""

import numpy as np

from reportgen.results import Results
from reportgen.results.common import Array, Estimate, record
from reportgen.results.findings import Status, worst_status
from reportgen.results.integrated import Integrated, Waterfall
from reportgen.views.features import FeatureRows, Leader, PastMap, by_row, feature_rows, leader, past_map, without

MOST_PARTS = 5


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


def integrated_view(results: Results) -> IntegratedView:
    measured, rows = results.integrated, feature_rows(results)
    top = leader(results, results.attributions)
    return IntegratedView(
        measured=measured,
        top=top,
        steepest=leader(results, results.scaled_saliency),
        blind=without(results, results.attributions),
        complete=worst_status(results.findings, "ig-complete"),
        learned=worst_status(results.findings, "depends-on-weights"),
        rows=rows,
        bars=by_row(results.attributions, rows),
        saliency_bars=by_row(results.scaled_saliency, rows),
        past=_past(results, measured.past) if top and measured.past is not None else None,
        waterfalls=[_steps(results, waterfall) for waterfall in measured.waterfalls if top],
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
