"""From the evidence to the results: flags, then findings, then the conclusion and the verdict."""

from reportgen.judge import attention, drivers, explanations, failures, fairness, quality, reruns
from reportgen.judge.conclusion import concluded
from reportgen.judge.flags import flag
from reportgen.results import Evidence, Results
from reportgen.results.audit import FORMAT

CHECKS = (
    fairness.held_out,
    fairness.target_leak,
    fairness.generalises,
    fairness.drift,
    quality.weights_trained,
    quality.forecast_varies,
    quality.beats_baseline,
    quality.more_than_echo,
    failures.weak_spots,
    failures.stable_over_time,
    quality.forecasts_possible,
    quality.quantiles_calibrated,
    drivers.uses_history,
    drivers.direction_met,
    drivers.expectations_met,
    attention.has_pattern,
    attention.matters,
    attention.faithful,
    attention.heads_differ,
    explanations.selection_agrees,
    explanations.methods_agree,
    explanations.complete,
    explanations.depends_on_weights,
    reruns.stable_across_runs,
)


def judge(evidence: Evidence) -> Results:
    judgement = flag(evidence)
    findings = tuple(finding for check in CHECKS for finding in check(evidence, judgement))
    return concluded(evidence, judgement, findings, FORMAT)
