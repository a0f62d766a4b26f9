from reportgen.analyses.accuracy import Accuracy
from reportgen.analyses.checking import Evidence, Findings, check, fail, skip, warn, warn_unless

FAR_WORSE, FEWEST_FOR_FAR = 2.5, 10  # times the error, and windows: a difference that needs no interval


@check("beats-baseline", method=3)
def beats_baseline(accuracy: Accuracy, evidence: Evidence) -> Findings:
    if not evidence.scope.judges_median:
        yield skip("not-median")
        return
    if not accuracy.baselines:
        yield skip("too-few-windows")
        return
    baseline = accuracy.deciding_baseline()
    ours, theirs = accuracy.mae.value, baseline.mae.value
    low, high = baseline.difference.bounds()
    if baseline.difference.low is None:
        far_worse = ours > FAR_WORSE * theirs and evidence.scope.usable >= FEWEST_FOR_FAR
        yield fail(ours, theirs) if far_worse else skip("too-few-windows")
    elif low <= 0:
        yield warn_unless(high < 0, ours, theirs)
    elif baseline.name == "trees":  # which are no simple alternative
        yield warn(ours, theirs, reason="trees")
    else:
        yield fail(ours, theirs)
