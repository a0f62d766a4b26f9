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
    declared: bool  # whether `[expect]` means it


def input_rows(results: Results) -> list[InputRow]:
    """In order of effect, with each group followed by its members."""
    if (importance := results.get(Importance)) is None:
        return []
    weights = selection.weights if (selection := results.get(Selection)) else {}
    saliency, integrated = results.get(Saliency), results.get(IntegratedGradients)
    of_features = (
        saliency.scaled_features(results.scope) if saliency else {},
        integrated.of_features() if integrated else {},
    )
    of_groups = saliency.groups if saliency else {}, integrated.scores if integrated else {}
    streams = {feature.name: feature.stream for feature in results.scope.features}
    declared = importance.named(results.config.expect).values()

    def row(own: Driver, *, member: bool) -> InputRow:
        slopes, attributions = of_groups if own.members else of_features
        return InputRow(
            driver=own,
            tiers=tier_range(own),
            stream=None if own.members else streams[own.name],
            member=member,
            weight=None if own.variable else weights.get(own.name),
            saliency=slopes.get(own.name),
            attribution=attributions.get(own.name),
            tried=importance.groups_ranked or not own.members,
            declared=own in declared,
        )

    return [
        row(own, member=own is not driver)
        for driver in importance.drivers()
        for own in (driver, *sorted(importance.members_of(driver), key=Driver.standing))
    ]
