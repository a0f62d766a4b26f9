from reportgen.analyses.accuracy.checks import FEWEST_FOR_FAR
from reportgen.analyses.alignment import Alignment
from reportgen.analyses.checking import Evidence, Findings, Threshold, check, fail, passed, skip, warn

CLEAR_SHIFT = 0.93  # of the error: sound forecasts gain next to nothing from being moved
AS_GOOD = 1.5  # times the least error that any correction leaves
SHIFTS = ("late", "early")
SIMPLEST_FIRST = ("logged", "exponentiated", *SHIFTS, "scale", "series-scale")


@check("forecasts-aligned", misaligned=Threshold(0.5))
def forecasts_aligned(alignment: Alignment, evidence: Evidence) -> Findings:
    least, tried = evidence.config.thresholds["misaligned"], alignment.corrections
    best = min((own.error_left.value for own in tried), default=1)
    mending = [own for own in tried if own.error_left.value <= min(least, AS_GOOD * best)]
    shifts = [own for own in tried if own.kind in SHIFTS]
    helping = [own for own in shifts if own.error_left.value <= CLEAR_SHIFT and own.error_left.bounds()[1] < 1]
    if not evidence.scope.judges_median:
        yield skip("not-median")
    elif evidence.scope.usable < FEWEST_FOR_FAR:
        yield skip("too-few-windows")
    elif mending:
        own = min(mending, key=lambda own: SIMPLEST_FIRST.index(own.kind))
        yield fail(own.error_left.value, least, reason=own.kind, steps=own.steps, factor=own.factor, offset=own.offset)
    elif helping:
        yield warn(helping[0].error_left.value, CLEAR_SHIFT, reason=helping[0].kind, steps=helping[0].steps)
    else:
        yield passed(min(best, 1), least, reason=None if evidence.scope.horizon > 1 else "one-step")
