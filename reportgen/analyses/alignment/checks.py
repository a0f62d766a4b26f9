from reportgen.analyses.accuracy.checks import FEWEST_FOR_FAR
from reportgen.analyses.alignment import Alignment, Correction
from reportgen.analyses.checking import Evidence, Findings, Threshold, check, fail, passed, skip, warn

# The share of the error that a correction may leave, and still earn a warning. Moving forecasts later leaves a little
# less for any that stray too far from the last value.
WARNED = {"late": 0.92, "early": 0.8, "logged": 0.9, "exponentiated": 0.9, "scale": 0.9, "series-scale": 0.0}
OTHER_UNITS = 3  # times
AS_GOOD = 1.5  # times the least error that any correction leaves
SIMPLEST_FIRST = ("logged", "exponentiated", "late", "early", "scale", "series-scale")


@check("forecasts-aligned", misaligned=Threshold(0.5))
def forecasts_aligned(alignment: Alignment, evidence: Evidence) -> Findings:
    least, tried = evidence.config.thresholds["misaligned"], alignment.corrections
    best = min((own.error_left for own in tried), default=1)
    mending = [own for own in tried if own.error_left <= min(least, AS_GOOD * best)]
    helping = [own for own in tried if own.error_left <= WARNED[own.kind] and _telling(own)]
    if (
        evidence.scope.ahead != "by-cutoff"
    ):  # each may know a later value than the one before, and so seem a little late
        helping = [own for own in helping if own.kind != "late"]
    if not evidence.scope.judges_median:
        yield skip("not-median")
    elif evidence.scope.usable < FEWEST_FOR_FAR:
        yield skip("too-few-windows")
    elif mending or (helping and evidence.scope.enough):
        own = min(mending or helping, key=lambda own: SIMPLEST_FIRST.index(own.kind))
        alarm, limit = (fail, least) if mending else (warn, WARNED[own.kind])
        yield alarm(own.error_left, limit, reason=own.kind, steps=own.steps, factor=own.factor, offset=own.offset)
    else:
        shifted = evidence.scope.horizon > 1 or any(own.steps for own in tried)
        yield passed(min(best, 1), least, reason=None if shifted else "one-step")


def _telling(correction: Correction) -> bool:
    """A small factor that leaves most of the error is a bias, and a line helps any forecast that hardly varies."""
    return correction.kind != "scale" or not (correction.offset or 1 / OTHER_UNITS < correction.factor < OTHER_UNITS)
