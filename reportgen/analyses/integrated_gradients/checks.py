from reportgen.analyses.checking import Evidence, Findings, Threshold, check, fail_unless
from reportgen.analyses.integrated_gradients import IntegratedGradients


@check("ig-complete", picture="gradients", completeness=Threshold(0.03))
def complete(integrated: IntegratedGradients, evidence: Evidence) -> Findings:
    worst, most = integrated.worst_error or 0, evidence.config.thresholds["completeness"]
    yield fail_unless(worst <= most, worst, most)
