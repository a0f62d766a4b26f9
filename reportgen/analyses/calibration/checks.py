import numpy as np

from reportgen.analyses.accuracy.checks import UNMISTAKABLE
from reportgen.analyses.calibration import Calibration
from reportgen.analyses.checking import Evidence, Findings, Threshold, check, passed, skip, warn

TOO_WIDE = 2  # times the gap that is allowed: a range that is too narrow does more harm
AT_A_STEP, IN_A_SLICE = 3, 4  # times `coverage_gap`: some conditions are always harder than others


@check("quantiles-calibrated", method=5, coverage_gap=Threshold(0.05), quantile_crossing=Threshold(0.01))
def quantiles_calibrated(calibration: Calibration, evidence: Evidence) -> Findings:
    """It is the intervals that are judged: a median that runs high is a matter of bias."""
    if (coverage := calibration.coverage) is None:
        yield skip("no-target")
        return
    limits, intervals = evidence.config.thresholds, coverage.intervals
    significance, widest = limits["significance"], intervals[0].nominal
    level = significance / (len(intervals) * (evidence.scope.horizon + 1)) / 2  # for the number of tests

    def allowed(seen: float, nominal: float, times: float) -> float:
        """Too narrow is half as many misses again as were promised, and too wide is a quarter of them."""
        least, missed = limits["coverage_gap"], 1 - nominal
        narrow = max(times * least, min(missed / 2, 2 * least))
        return narrow if seen < nominal else max(min(TOO_WIDE * narrow, 0.75 * missed), times * least)

    overall = [(own.coverage.value, own.nominal, own.coverage.covers(own.nominal)) for own in intervals]
    # Each clear gap: its reason and subject, what was seen and promised, and how many times the usual gap is allowed.
    gaps: list[tuple[str, str | None, float, float, float]] = [
        ("coverage", None, seen, nominal, 1) for seen, nominal, by_chance in overall if not by_chance
    ]
    for own in intervals:
        clear = sorted(np.flatnonzero(own.p_by_step <= level), key=own.by_step.__getitem__)
        gaps += [("by-step", f"step {step + 1}", own.by_step[step], own.nominal, AT_A_STEP) for step in clear]
    if (part := coverage.worst_slice) and part.p_value <= significance:
        gaps.append(
            ("by-series" if part.kind == "series" else "by-slice", part.name, part.coverage, widest, IN_A_SLICE)
        )
    alarms = [
        warn(abs(seen - nominal), allowed(seen, nominal, times), subject, reason)
        for reason, subject, seen, nominal, times in gaps
        if abs(seen - nominal) > allowed(seen, nominal, times)
    ]
    seen, nominal, _ = max(overall, key=lambda own: abs(own[0] - own[1]) / allowed(own[0], own[1], 1))
    # So large a gap needs no interval, which is wide or absent where many series share a few dates.
    most = UNMISTAKABLE * allowed(seen, nominal, 1)
    unmistakable = evidence.scope.enough and (intervals[0].coverage.low is None or seen < nominal)
    if coverage.crossing > limits["quantile_crossing"]:
        yield warn(coverage.crossing, limits["quantile_crossing"], reason="crossing")
    elif alarms:
        yield alarms[0]
    elif unmistakable and abs(seen - nominal) > most:
        yield warn(abs(seen - nominal), most, reason="coverage")
    elif abs(seen - nominal) > allowed(seen, nominal, 1) or intervals[0].coverage.low is None:
        yield skip("too-few-windows")  # any gap is within the noise
    else:
        yield passed(abs(seen - nominal), allowed(seen, nominal, 1), reason="coverage")
