from reportgen.analyses.checking import Evidence, Findings, check, fail, passed, skip, warn
from reportgen.analyses.overview import Overview

FEWEST_BIASES = 2  # a single bias vector can be zero by design


@check("weights-trained", method=2)
def weights_trained(overview: Overview, evidence: Evidence) -> Findings:
    biases = overview.model.bias_vectors
    moved, most = biases - overview.model.initial_bias_vectors, biases // 2 + 1
    # Among several, one bias that was set by hand, such as the output's to the target's mean, is no training.
    set_by_hand = 1 if biases >= 2 * FEWEST_BIASES else 0
    if biases < FEWEST_BIASES:
        yield skip("few-biases")
    elif moved <= set_by_hand:
        yield fail(moved, moved + 1)
    elif moved < most:
        yield warn(moved, most, reason="partly")
    else:
        yield passed(moved, most)
