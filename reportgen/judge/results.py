"""From the evidence to the results: flags, then findings, then the conclusion."""

from reportgen.judge import attention, explanations, quality
from reportgen.judge.conclusion import conclude
from reportgen.judge.flags import flag
from reportgen.results import Evidence, Results
from reportgen.results.audit import FORMAT

CHECKS = (
    quality.beats_baseline,
    quality.forecast_varies,
    quality.weights_trained,
    quality.held_out,
    quality.target_leak,
    quality.drift,
    quality.quantiles_calibrated,
    explanations.uses_history,
    attention.has_pattern,
    attention.matters,
    attention.heads_differ,
    explanations.selection_agrees,
    explanations.methods_agree,
    explanations.complete,
    explanations.depends_on_weights,
    explanations.expectations_met,
)


def judge(evidence: Evidence) -> Results:
    judgement = flag(evidence)
    findings = tuple(finding for check in CHECKS for finding in check(evidence, judgement))
    conclusion = conclude(evidence, judgement, findings)
    return Results(**vars(evidence), judgement=judgement, findings=findings, conclusion=conclusion, first_format=FORMAT)
