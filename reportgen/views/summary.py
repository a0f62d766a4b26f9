"""The closing section."""

from collections import Counter

from reportgen.results import Results
from reportgen.results.common import Estimate, Stream, Tier, record
from reportgen.results.effects import Driver
from reportgen.results.findings import Check, Finding, Status, worst_status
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
    stream: Stream | None  # None for a group
    member: bool  # of the group above it
    weight: Weight | None
    slope: Estimate | None
    attribution: Estimate | None


@record
class Unmade:
    check: Check
    reasons: list[str | None]
    key: str = ""  # of no one condition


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
    inputs: list[InputRow]  # by effect, each group followed by its members
    firsts: dict[str, str]  # the driver that each method ranks highest
    one_first: bool
    made: list[Outcome]
    unmade: list[Unmade]
    partly_made: list[Outcome]


def summary_view(results: Results) -> SummaryView:
    judgement, effects, shares = results.judgement, results.effects, results.summary.shares
    weights, slopes, attributions = results.weights, results.scaled_saliency, results.attributions
    weighed = [weights[driver.name] for driver in results.ranked() if driver.name in weights]
    heaviest = {weight.stream: weight for weight in sorted(weighed, key=lambda weight: weight.mean)}
    spokes = sorted(shares.get("permutation", ()), key=lambda name: -max(found[name] for found in shares.values()))
    spokes = spokes[:MOST_SPOKES] if len(spokes) >= FEWEST_SPOKES else []

    firsts = {method: max(found, key=found.__getitem__) for method, found in shares.items()}

    numbers = {driver.name: n for n, driver in enumerate((*effects.features, *effects.groups), 1)}
    streams = {feature.name: feature.stream for feature in results.features}

    def row(driver: Driver, *, member: bool) -> InputRow:
        name, expected = driver.name, results.config.expect.get(driver.name)
        met = results.finding("expectations-met", name).status if expected else None
        scores = weights.get(name), slopes.get(name), attributions.get(name)
        return InputRow(
            numbers[name], driver, tier_range(results, driver), expected, met, streams.get(name), member, *scores
        )

    reasons: dict[Check, list[str | None]] = {}
    for found in unmade(results):
        reasons.setdefault(found.check, []).append(found.reason)
    inputs = []
    for driver in effects.drivers():
        members = sorted(map(effects.named, driver.members), key=Driver.standing)
        inputs += [row(driver, member=False), *(row(own, member=True) for own in members)]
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
        inputs=inputs,
        firsts=firsts,
        one_first=len(set(firsts.values())) == 1,
        made=outcomes(results, "fail", "warn", "pass"),
        unmade=[
            Unmade(check, list(own))
            for check, own in reasons.items()
            if worst_status(results.findings, check) == "skipped"
        ],
        partly_made=[row for row in unmade(results) if worst_status(results.findings, row.check) != "skipped"],
    )
