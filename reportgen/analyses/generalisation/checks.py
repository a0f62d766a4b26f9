from reportgen.analyses.accuracy import Accuracy
from reportgen.analyses.accuracy.checks import FEWEST_FOR_FAR
from reportgen.analyses.accuracy.standing import FAR_WORSE
from reportgen.analyses.checking import Evidence, Findings, Threshold, check, skip, warn_unless
from reportgen.analyses.generalisation import Generalisation
from reportgen.analyses.spread import Spread
from reportgen.stats.estimate import capped_ratio


@check("generalises", method=3, generalisation_gap=Threshold(1.6, "ratio"))
def generalises(trained: Generalisation, evidence: Evidence) -> Findings:
    mae, most = evidence.need(Accuracy).mae, evidence.config.thresholds["generalisation_gap"]
    # A period that is harder for a naive forecast too is not the model's fault. Rounding is no error.
    allowance = max(trained.difficulty, 1)
    expected = max(trained.train_mae.value * allowance, 1e-5 * (evidence.need(Spread).actual or 0))
    ratio = capped_ratio(mae.value, expected, both_zero=0)
    far = ratio >= FAR_WORSE * most and evidence.scope.usable >= FEWEST_FOR_FAR
    clear = mae.low is not None and (ratio < most or mae.low > expected)
    yield warn_unless(ratio < most, ratio, most) if far or clear else skip("too-few-windows")
