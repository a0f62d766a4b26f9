"""The closing table: every input by every method."""

from reportgen.analyses.importance import Driver, Importance
from reportgen.analyses.importance.rows import tier_range
from reportgen.analyses.integrated_gradients import IntegratedGradients
from reportgen.analyses.saliency import Saliency
from reportgen.analyses.selection import Selection, Weight
from reportgen.records import Stream, record
from reportgen.results import Results
from reportgen.stats.estimate import Estimate


@record
class InputRow:
    driver: Driver
    tiers: list[str]
    stream: Stream | None  # None for a group
    member: bool  # of the group above it
    weight: Weight | None
    saliency: Estimate | None
    attribution: Estimate | None
    tried: bool  # whether gradients were sought for it


def input_rows(results: Results) -> list[InputRow]:
    """In order of effect, with each group followed by its members."""
    if (importance := results.get(Importance)) is None:
        return []
    weights = selection.weights if (selection := results.get(Selection)) else {}
    slopes = saliency.scaled(results.scope) if (saliency := results.get(Saliency)) else {}
    attributions = integrated.scores if (integrated := results.get(IntegratedGradients)) else {}
    streams, drivers = {feature.name: feature.stream for feature in results.scope.features}, importance.by_name()
    rows = []
    for driver in importance.drivers():
        for own in (driver, *sorted((drivers[name] for name in driver.members), key=Driver.standing)):
            scores = weights.get(own.name), slopes.get(own.name), attributions.get(own.name)
            tried = importance.groups_ranked or not own.members
            rows.append(InputRow(own, tier_range(own), streams.get(own.name), own is not driver, *scores, tried))
    return rows
