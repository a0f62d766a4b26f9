"""Page 1."""

from typing import Literal

from reportgen.results import Results
from reportgen.results.common import Effect, record
from reportgen.results.conclusion import Conclusion
from reportgen.results.data import Baseline
from reportgen.results.findings import CHECKS, Finding, worst_status
from reportgen.views.checks import Outcome, outcomes, subjects, unmade
from reportgen.views.features import tier_range


@record
class DriverRow:
    name: str
    effect: Effect
    percent_of_first: float
    tiers: list[str]


@record
class FrontView:
    conclusion: Conclusion
    alarms: list[Outcome]
    passed: list[Outcome]
    unmade: int  # checks that could not be made at all
    partly_made: int
    problems: dict[str, Outcome]  # the alarms, by check
    leaking: list[str]
    best: Baseline | None
    drivers: list[DriverRow]
    untestable: list[str]
    history: Finding
    all_layers_believed: bool
    cited_effect: Effect | None
    disputed: str | None  # the input about which the methods disagree
    misstated: tuple[str, ...]  # by the selection weights
    fill: Literal["", "full", "crowded"]


def front_view(results: Results) -> FrontView:
    conclusion, judgement, accuracy = results.conclusion, results.judgement, results.data.accuracy
    alarms, drivers = outcomes(results, "fail", "warn"), results.effects.drivers()
    load = _load(results, alarms)
    shares = [(d, d.effect, d.effect.share.value) for d in drivers if d.effect and d.effect.share]
    shown = shares[: 3 if load > 14 else 5] if conclusion.explainable and shares and shares[0][2] else []
    lacking = {check for check in CHECKS if worst_status(results.findings, check) == "skipped"}
    judged_layers = subjects(results, "attention-matters", "pass") + subjects(results, "attention-matters", "warn")
    return FrontView(
        conclusion=conclusion,
        alarms=alarms,
        passed=outcomes(results, "pass"),
        unmade=len(lacking),
        partly_made=len({row.check for row in unmade(results)} - lacking),
        problems={alarm.check: alarm for alarm in alarms},
        leaking=[results.data.leak.feature] if results.data.leak else [],
        best=accuracy.baselines[0] if accuracy and accuracy.baselines else None,
        drivers=[
            DriverRow(driver.name, effect, round(100 * share / shown[0][2], 1), tier_range(results, driver))
            for driver, effect, share in shown
        ],
        untestable=[driver.name for driver in drivers if not driver.effect],
        history=results.finding("uses-history"),
        all_layers_believed=len(conclusion.believed_layers) == len(judged_layers),
        cited_effect=next((a.uniform for a in results.attention if a.layer.name == conclusion.cited_layer), None),
        disputed=judgement.dissent.feature if judgement.dissent else None,
        misstated=judgement.selection.understated or judgement.selection.overstated,
        fill="crowded" if load > 18 else "full" if load > 9 else "",
    )


def _load(results: Results, alarms: list[Outcome]) -> int:
    """About how many lines the page has beyond a sound model's. It must still be one page."""
    config = results.config
    heading = len(config.title + config.owner + config.purpose) // 60
    return len(alarms) + 2 * sum(alarm.status == "fail" for alarm in alarms) + heading + 3 * (config.paper == "letter")
