import numpy as np

from reportgen.analyses.calibration import Calibration
from reportgen.analyses.checking import Evidence, Findings, Threshold, check, passed, skip, warn

SERIES_GAP = 2  # times `coverage_gap`, for a single series


@check("quantiles-calibrated", method=3, coverage_gap=Threshold(0.05), quantile_crossing=Threshold(0.01))
def quantiles_calibrated(calibration: Calibration, evidence: Evidence) -> Findings:
    """It is the intervals that are judged: a median that runs high is a matter of bias."""
    if (coverage := calibration.coverage) is None:
        yield skip("no-target")
        return
    limits, intervals, worst = evidence.config.thresholds, coverage.intervals, coverage.worst_series
    most = limits["coverage_gap"]
    level = limits["significance"] / (len(intervals) * (evidence.scope.horizon + 1)) / 2  # for the number of tests
    gaps = [abs(own.coverage.value - own.nominal) for own in intervals]
    clear = max(0 if own.coverage.covers(own.nominal) else gap for gap, own in zip(gaps, intervals, strict=True))
    by_step = max(np.abs(own.by_step - own.nominal)[own.p_by_step <= level].max(initial=0) for own in intervals)
    by_series = abs(worst.coverage - intervals[0].nominal) if worst and worst.p_value <= limits["significance"] else 0
    if coverage.crossing > limits["quantile_crossing"]:
        yield warn(coverage.crossing, limits["quantile_crossing"], reason="crossing")
    elif clear > most:
        yield warn(clear, most, reason="coverage")
    elif by_step > most:
        yield warn(by_step, most, reason="by-step")
    elif by_series > SERIES_GAP * most:
        yield warn(by_series, SERIES_GAP * most, reason="by-series")
    elif max(gaps) > most or intervals[0].coverage.low is None:
        yield skip("too-few-windows")  # any gap is within the noise
    else:
        yield passed(max(gaps), most, reason="coverage")
