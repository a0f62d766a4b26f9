"""From results and thresholds to findings. No sentences: the templates word each code."""

from dataclasses import replace

from reportgen.checks import attention, explanations, quality
from reportgen.results import Results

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


def judge(results: Results) -> Results:
    return replace(results, findings=tuple(finding for check in CHECKS for finding in check(results)))
