"""Page 1."""

from typing import Literal

from reportgen.results import Results
from reportgen.results.common import Effect, record
from reportgen.results.data import Baseline
from reportgen.results.findings import CHECKS, Finding, worst_status
from reportgen.views.behaviour import BehaviourView, DriverRow
from reportgen.views.checks import Outcome, outcomes, subjects, unmade

FAIRNESS = ("held-out", "target-leak")
Fill = Literal["roomy", "usual", "full", "crowded"]
# By the lines that page 1 needs beyond a sound model's, up to which each holds: the alarms and drivers to show.
FILLS: dict[Fill, tuple[float, int, int]] = {
    "roomy": (4, 9, 6),
    "usual": (10, 9, 6),
    "full": (22, 12, 5),
    "crowded": (1e9, 10, 3),
}


@record
class FrontView:
    alarms: list[Outcome]
    detailed: list[Outcome]  # the alarms that there is room for
    brief: list[Outcome]
    untested_fairness: list[Outcome]
    fair: bool
    passed: int
    unmade: int  # checks that could not be made at all
    problems: dict[str, Outcome]  # the alarms, by check
    leaking: list[str]
    rival: Baseline | None
    usual_size: float | None  # of the actual values
    between: list[DriverRow]  # the strongest that only tell series apart
    drivers: list[DriverRow]
    history: Finding
    believed_heads: list[int]  # from 1, if one layer is believed and only some of its heads
    all_layers_believed: bool
    layers: int
    cited_effect: Effect | None
    disputed: str | None  # the input about which the methods disagree
    misstated: tuple[str, ...]  # by the selection weights
    fill: Fill


def front_view(results: Results, behaviour: BehaviourView) -> FrontView:
    conclusion, judgement, accuracy = results.conclusion, results.judgement, results.data.accuracy
    alarms = outcomes(results, "fail", "warn")
    suspects = results.fairness.leaks.suspects if results.fairness.leaks else ()
    load = _load(results, alarms, behaviour)
    fill, (_, room, most_drivers) = next(item for item in FILLS.items() if load <= item[1][0])
    moving = [row for row in behaviour.drivers if row.effect.share and row.effect.shift.value]
    judged_layers = subjects(results, "attention-matters", "pass") + subjects(results, "attention-matters", "warn")
    return FrontView(
        alarms=alarms,
        detailed=alarms[:room],
        brief=alarms[room:],
        untested_fairness=[row for row in unmade(results) if row.check in FAIRNESS],
        fair=not any(alarm.check in FAIRNESS and alarm.status == "fail" for alarm in alarms),
        passed=len(outcomes(results, "pass")),
        unmade=sum(worst_status(results.findings, check) == "skipped" for check in CHECKS),
        problems={alarm.check: alarm for alarm in alarms},
        leaking=subjects(results, "target-leak", "fail") or [suspect.feature for suspect in suspects[:1]],
        rival=next((b for b in accuracy.baselines if b.name == conclusion.rival), None) if accuracy else None,
        usual_size=accuracy.mae.value / accuracy.wape if accuracy and accuracy.wape else None,
        between=[row for row in moving if row.driver.between][:2],
        drivers=[row for row in moving if not row.driver.between][:most_drivers] if conclusion.explainable else [],
        history=results.finding("uses-history"),
        believed_heads=_believed_heads(results),
        all_layers_believed=len(conclusion.believed_layers) == len(judged_layers),
        layers=len(results.attention),
        cited_effect=next((a.uniform for a in results.attention if a.layer.name == conclusion.cited_layer), None),
        disputed=judgement.dissent.feature if judgement.dissent else None,
        misstated=judgement.selection.understated or judgement.selection.overstated,
        fill=fill,
    )


def _believed_heads(results: Results) -> list[int]:
    if len(layers := results.conclusion.believed_layers) != 1:
        return []
    faithful = results.judgement.layers[layers[0]].faithful_heads
    return [head + 1 for head in faithful] if len(faithful) < len(results.heads_of(layers[0]).entropy) else []


def _load(results: Results, alarms: list[Outcome], behaviour: BehaviourView) -> float:
    """About how many lines the page has beyond a sound model's. It must still be one page."""
    config = results.config
    lines = len(config.title) // 45 * 2 + len(config.owner + config.purpose) // 90 + 4 * (config.paper == "letter")
    lines += 2 * results.data.counts.within_series + bool(behaviour.decisive) + bool(behaviour.leading_observed)
    return lines + 1.5 * len(alarms) + sum(alarm.status == "fail" for alarm in alarms) - 10 * (results.failures is None)
