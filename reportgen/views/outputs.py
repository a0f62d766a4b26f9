"""The forecast range, and the model's other outputs."""

import numpy as np

from reportgen.results import Results
from reportgen.results.common import Array, record
from reportgen.results.outputs import Output, Push, Range

MOST_PUSHES = 5
MOST_OUTPUTS = 12


@record
class RangeView:
    measured: Range
    width: float | None
    width_by_step: Array | None
    crosses: bool  # at some step, the outer quantiles are the wrong way round on average
    varies: bool
    drivers: list[Push]


@record
class OutputRow:
    index: int
    output: Output
    skill: float | None  # its error over a constant's
    drivers: list[Push]


@record
class OutputsView:
    rows: list[OutputRow]  # the explained one, then the worst
    count: int
    behind: list[int]  # the outputs on which a constant does better


def range_view(results: Results) -> RangeView | None:
    if (measured := results.range) is None:
        return None
    widths, drivers = measured.width_by_step, [push for push in measured.drivers if push.share]
    width = None if widths is None else float(np.mean(widths))
    crosses = widths is not None and bool(widths.min() < 0)
    return RangeView(measured, width, widths, crosses, bool(drivers), drivers[:MOST_PUSHES])


def outputs_view(results: Results) -> OutputsView | None:
    if len(results.outputs) < 2:
        return None
    rows = [
        OutputRow(
            n,
            own,
            own.mae / own.constant_mae if own.mae is not None and own.constant_mae else None,
            [p for p in own.drivers[:3] if p.share],
        )
        for n, own in enumerate(results.outputs)
    ]
    shown = sorted(rows, key=lambda row: (row.index != results.settings.output_index, -(row.skill or 0)))[:MOST_OUTPUTS]
    behind = [row.index for row in rows if row.skill and row.skill > 1 and row.index != results.settings.output_index]
    return OutputsView(sorted(shown, key=lambda row: row.index), len(rows), behind)
