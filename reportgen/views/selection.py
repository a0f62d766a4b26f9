"""Section 3."""

from reportgen.results import Results
from reportgen.results.common import Effect, Estimate, Stream, record
from reportgen.results.judgement import SelectionFlags
from reportgen.results.selection import Weight
from reportgen.views.checks import having, subjects
from reportgen.views.features import FeatureRows, Leader, by_row, feature_rows, leader
from reportgen.views.labels import STREAM_WORDS


@record
class SelectionView:
    rows: FeatureRows
    weights: list[Weight | None]  # by row; empty if the model has none
    shifts: list[Estimate | None]
    strongest: Leader | None
    flags: SelectionFlags
    misordered: list[str]  # streams
    ordered: list[str]
    streams: list[tuple[Stream, Effect | None]]  # strongest first
    swaps: int
    between: list[str]  # inputs that only tell series apart
    averaged: bool  # over several BaseAttentive models


def selection_view(results: Results) -> SelectionView:
    rows, effects, weights = feature_rows(results), results.effects, results.weights
    shifts = {driver.name: driver.effect.shift if driver.effect else None for driver in results.ranked()}
    misordering = [found for found in having(results, "vsn-agrees", "warn") if not found.reason]
    return SelectionView(
        rows=rows,
        weights=[weights.get(name) for name in rows.names] if weights else [],
        shifts=by_row(shifts, rows),
        strongest=leader(results, shifts),
        flags=results.judgement.selection,
        misordered=[STREAM_WORDS[found.subject] for found in misordering if found.subject],
        ordered=subjects(results, "vsn-agrees", "pass"),
        streams=sorted(effects.streams.items(), key=lambda item: -item[1].shift.value if item[1] else 0),
        swaps=effects.swaps,
        between=[driver.name for driver in effects.drivers() if driver.between],
        averaged=bool(weights) and len(results.data.model.cores) > 1,
    )
