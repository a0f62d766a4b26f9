"""Section 3."""

from reportgen.results import Results
from reportgen.results.common import Estimate, Tier, record
from reportgen.results.effects import Driver, Effects
from reportgen.results.failures import Direction
from reportgen.results.findings import Finding
from reportgen.results.judgement import SelectionFlags
from reportgen.results.selection import Weight
from reportgen.views.checks import having, subjects
from reportgen.views.features import FeatureRows, Leader, by_row, feature_rows, leader, tier_range
from reportgen.views.labels import STREAM_WORDS

MOST_UNMET = 3


@record
class Unmet:
    name: str
    expected: Tier
    tiers: list[str]
    share: float | None


@record
class SelectionView:
    rows: FeatureRows
    weights: list[Weight | None]  # by row; empty if the model has none
    shifts: list[Estimate | None]
    strongest: Leader | None
    flags: SelectionFlags
    misordered: list[str]  # streams
    ordered: list[str]
    unmet: list[Unmet]
    effects: Effects
    found_groups: list[Driver]
    between: list[str]  # inputs that only tell series apart
    directions: list[tuple[Direction, Finding]]
    averaged: bool  # over several BaseAttentive models


def selection_view(results: Results) -> SelectionView:
    rows, effects = feature_rows(results), results.effects
    weights = {weight.feature: weight for weight in results.selection.weights}
    shifts = [driver.effect.shift if driver.effect else None for driver in effects.features]
    apart = {member for group in effects.groups if group.found for member in group.members}
    return SelectionView(
        rows=rows,
        weights=[weights.get(name) for name in rows.names] if weights else [],
        shifts=by_row(results, shifts, rows),
        strongest=leader(
            results,
            [None if d.name in apart else s for d, s in zip(effects.features, shifts, strict=True)],
        ),
        flags=results.judgement.selection,
        misordered=[
            STREAM_WORDS[f.subject] for f in having(results, "vsn-agrees", "warn") if f.subject and not f.reason
        ],
        ordered=subjects(results, "vsn-agrees", "pass"),
        unmet=[
            Unmet(name, results.config.expect[name], tier_range(results, effects.named(name)), found.value)
            for found in having(results, "expectations-met", "warn")[:MOST_UNMET]
            if (name := found.subject)
        ],
        effects=effects,
        found_groups=[group for group in effects.groups if group.found],
        between=[driver.name for driver in effects.drivers() if driver.between],
        directions=[(found, results.finding("direction-met", found.feature)) for found in results.directions],
        averaged=bool(weights) and len(results.data.model.cores) > 1,
    )
