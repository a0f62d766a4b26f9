"""The closing section."""

from collections import Counter

from reportgen.results import Results
from reportgen.results.common import Estimate, Stream, Tier, record
from reportgen.results.effects import Driver
from reportgen.results.findings import Finding, Status
from reportgen.results.judgement import Dissent
from reportgen.results.selection import Weight
from reportgen.views.checks import Outcome, outcomes, subjects, unmade
from reportgen.views.features import tier_range

MOST_SPOKES = 7
FEWEST_SPOKES = 3


@record
class InputRow:
    number: int
    driver: Driver
    tiers: list[str]
    expected: Tier | None
    met: Status | None
    stream: Stream | None = None  # None for a group
    weight: Weight | None = None
    slope: Estimate | None = None
    attribution: Estimate | None = None


@record
class SummaryView:
    agree: Finding
    dissent: Dissent | None
    dissent_has_gradient: bool
    tiers: Counter[Tier | None]  # of the drivers
    heaviest: list[Weight]  # in each stream
    copied_heads: list[str]  # layers
    distinct_heads: list[str]
    spokes: list[str]
    shares: dict[str, list[float]]  # by method, then spoke
    features: list[InputRow]
    groups: list[InputRow]
    firsts: dict[str, str]  # the feature that each method ranks highest
    one_first: bool
    made: list[Outcome]
    unmade: list[Outcome]


def summary_view(results: Results) -> SummaryView:
    judgement, effects, shares = results.judgement, results.effects, results.summary.shares
    weights = {weight.feature: weight for weight in results.selection.weights}
    heaviest = {weight.stream: weight for weight in sorted(weights.values(), key=lambda weight: weight.mean)}
    spokes = sorted(shares.get("permutation", ()), key=lambda name: -max(found[name] for found in shares.values()))
    spokes = spokes[:MOST_SPOKES] if len(spokes) >= FEWEST_SPOKES else []

    firsts = {method: max(found, key=found.__getitem__) for method, found in shares.items()}

    def rated(number: int, driver: Driver) -> tuple[int, Driver, list[str], Tier | None, Status | None]:
        expected = results.config.expect.get(driver.name)
        met = results.finding("expectations-met", driver.name).status if expected else None
        return number, driver, tier_range(results, driver), expected, met

    measures = zip(
        results.features, effects.features, results.scaled_saliency, results.integrated.features, strict=True
    )
    return SummaryView(
        agree=results.finding("methods-agree"),
        dissent=judgement.dissent,
        dissent_has_gradient=bool(judgement.dissent and judgement.dissent.feature in shares["saliency"]),
        tiers=Counter(judgement.tier(driver.name) for driver in effects.drivers()),
        heaviest=[heaviest[stream] for stream in sorted(heaviest)],
        copied_heads=subjects(results, "heads-differ", "warn"),
        distinct_heads=subjects(results, "heads-differ", "pass"),
        spokes=spokes,
        shares={method: [found[name] for name in spokes] for method, found in shares.items()},
        features=[
            InputRow(*rated(n, driver), feature.stream, weights.get(feature.name), slope, attribution)
            for n, (feature, driver, slope, attribution) in enumerate(measures, 1)
        ],
        groups=[InputRow(*rated(n, group)) for n, group in enumerate(effects.groups, len(effects.features) + 1)],
        firsts=firsts,
        one_first=len(set(firsts.values())) == 1,
        made=outcomes(results, "fail", "warn", "pass"),
        unmade=unmade(results),
    )
