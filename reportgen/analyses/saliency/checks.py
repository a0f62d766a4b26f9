from statistics import fmean

from reportgen.analyses.analysis import gap_reason
from reportgen.analyses.checking import Evidence, Findings, Threshold, check, fail_unless, skip
from reportgen.analyses.overview import Overview
from reportgen.analyses.saliency import Saliency


@check("depends-on-weights", method=2, picture="gradients", random_similarity=Threshold(0.8))
def depends_on_weights(saliency: Saliency, evidence: Evidence) -> Findings:
    draws, most = saliency.random_similarity, evidence.config.thresholds["random_similarity"]
    if draws:
        yield fail_unless(fmean(draws) < most, fmean(draws), most)
    else:
        otherwise = "no-gradient" if evidence.need(Overview).model.parameters else "no-weights"
        yield skip(gap_reason(evidence.gaps, "random-weights") or otherwise)
