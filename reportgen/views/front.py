"""Page 1."""

from typing import Literal

from reportgen.results import Results
from reportgen.results.common import Effect, record
from reportgen.results.conclusion import Conclusion
from reportgen.results.data import Baseline
from reportgen.results.effects import Driver
from reportgen.results.findings import CHECKS, Finding, worst_status
from reportgen.views.checks import Outcome, outcomes, subjects, unmade
from reportgen.views.features import tier_range

FAIRNESS = ("held-out", "target-leak")
MOST_ALARMS = 9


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
    detailed: list[Outcome]  # the alarms that there is room for
    brief: list[Outcome]
    model_reasons: list[Outcome]
    explanation_reasons: list[Outcome]
    untested_fairness: list[Outcome]
    fair: bool
    passed: list[Outcome]
    unmade: int  # checks that could not be made at all
    partly_made: int
    problems: dict[str, Outcome]  # the alarms, by check
    leaking: list[str]
    rival: Baseline | None
    between: list[Driver]  # the strongest that only tell series apart
    drivers: list[DriverRow]
    untestable: list[str]
    history: Finding
    believed_heads: list[int]  # from 1, if one layer is believed and only some of its heads
    all_layers_believed: bool
    cited_effect: Effect | None
    disputed: str | None  # the input about which the methods disagree
    misstated: tuple[str, ...]  # by the selection weights
    fill: Literal["", "full", "crowded"]


def front_view(results: Results) -> FrontView:
    conclusion, judgement, accuracy = results.conclusion, results.judgement, results.data.accuracy
    alarms, drivers = outcomes(results, "fail", "warn"), results.effects.drivers()
    suspects = results.fairness.leaks.suspects if results.fairness.leaks else ()
    load = _load(results, alarms)
    shares = [(d, d.effect, d.effect.share.value) for d in drivers if d.effect and d.effect.share and not d.between]
    shown = shares[: 3 if load > 9 else 5] if conclusion.explainable and shares and shares[0][2] else []
    lacking = {check for check in CHECKS if worst_status(results.findings, check) == "skipped"}
    room = MOST_ALARMS - 2 * (load > 24)
    judged_layers = subjects(results, "attention-matters", "pass") + subjects(results, "attention-matters", "warn")
    return FrontView(
        conclusion=conclusion,
        alarms=alarms,
        detailed=alarms[:room],
        brief=alarms[room:],
        model_reasons=[alarm for alarm in alarms if alarm.check in results.verdict.model_reasons],
        explanation_reasons=[alarm for alarm in alarms if alarm.check in results.verdict.explanation_reasons],
        untested_fairness=[row for row in unmade(results) if row.check in FAIRNESS],
        fair=not any(alarm.check in FAIRNESS and alarm.status == "fail" for alarm in alarms),
        passed=outcomes(results, "pass"),
        unmade=len(lacking),
        partly_made=len({row.check for row in unmade(results)} - lacking),
        problems={alarm.check: alarm for alarm in alarms},
        leaking=subjects(results, "target-leak", "fail") or [suspect.feature for suspect in suspects[:1]],
        rival=next((b for b in accuracy.baselines if b.name == conclusion.rival), None) if accuracy else None,
        between=[d for d in drivers if d.between and d.effect and d.effect.share][:2],
        drivers=[
            DriverRow(driver.name, effect, round(100 * share / shown[0][2], 1), tier_range(results, driver))
            for driver, effect, share in shown
        ],
        untestable=[driver.name for driver in drivers if not driver.effect],
        history=results.finding("uses-history"),
        believed_heads=_believed_heads(results),
        all_layers_believed=len(conclusion.believed_layers) == len(judged_layers),
        cited_effect=next((a.uniform for a in results.attention if a.layer.name == conclusion.cited_layer), None),
        disputed=judgement.dissent.feature if judgement.dissent else None,
        misstated=judgement.selection.understated or judgement.selection.overstated,
        fill="crowded" if load > 13 else "full" if load > 5 else "",
    )


def _believed_heads(results: Results) -> list[int]:
    if len(layers := results.conclusion.believed_layers) != 1:
        return []
    faithful = results.judgement.layers[layers[0]].faithful_heads
    return [head + 1 for head in faithful] if len(faithful) < len(results.heads_of(layers[0]).entropy) else []


def _load(results: Results, alarms: list[Outcome]) -> int:
    """About how many lines the page has beyond a sound model's. It must still be one page."""
    config = results.config
    heading = len(config.title + config.owner + config.purpose) // 60
    heading += 2 * results.data.counts.within_series
    return len(alarms) + 2 * sum(alarm.status == "fail" for alarm in alarms) + heading + 3 * (config.paper == "letter")
