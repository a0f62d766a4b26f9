from reportgen.analyses.accuracy import Accuracy
from reportgen.analyses.checking import Finding, Findings, check, fail, fail_unless, passed, skip, warn
from reportgen.analyses.leakage import Leakage, Suspect
from reportgen.analyses.spread import Spread
from reportgen.config import Threshold
from reportgen.results import Evidence

MOSTLY_IN_INPUTS = 0.5  # of the test's targets, when training and test windows alternate in time
NEAR_LEAK = 2.5  # times `leak_residual`, up to which an input earns a warning
EXACT_FLAG = 0.05  # of `leak_residual`, for an input with only a few values
TOO_GOOD = 0.01  # of the error of repeating the last value


@check("held-out", method=2, shared_targets=Threshold(0.02))
def held_out(leakage: Leakage, evidence: Evidence) -> Findings:
    overlap, most = leakage.overlap, evidence.config.thresholds["shared_targets"]
    if overlap is None:
        yield skip("no-train" if evidence.scope.train is None else "too-repetitive")
    elif overlap.share < most and overlap.input_share >= MOSTLY_IN_INPUTS:
        yield warn(overlap.input_share, MOSTLY_IN_INPUTS, reason="interleaved")
    else:
        yield fail_unless(overlap.share < most, overlap.share, most)


@check("target-leak", method=3, leak_residual=Threshold(0.02), leak_r2=Threshold(0.999))
def target_leak(leakage: Leakage, evidence: Evidence) -> Findings:
    if (accuracy := evidence.get(Accuracy)) is None:
        yield skip("no-target")
    elif leakage.predictable:
        yield skip("predictable")
    elif not leakage.suspects:
        yield skip("too-few-windows" if evidence.need(Spread).actual else "constant-target")
    else:
        limits = evidence.config.thresholds
        yield from _leaking(leakage.suspects, limits) or [_no_leak_found(leakage, accuracy, limits)]


def _leaking(suspects: tuple[Suspect, ...], limits: dict[str, float]) -> list[Finding]:
    """One finding for each input that leaks, the nearest first."""
    limit, findings = limits["leak_residual"], dict[str, Finding]()
    for suspect in suspects:
        # A flag cannot hold a measurement, though a schedule may explain nearly all of one.
        most = limit * (EXACT_FLAG if suspect.coarse else NEAR_LEAK)
        name, residual = suspect.feature, suspect.residual or 0
        if residual < most and (suspect.r2 is None or suspect.r2 >= limits["leak_r2"]):
            alarm = (
                fail(residual, limit, name, suspect.kind) if residual < limit else warn(residual, most, name, "near")
            )
            findings.setdefault(name, alarm)
    return list(findings.values())


def _no_leak_found(leakage: Leakage, accuracy: Accuracy, limits: dict[str, float]) -> Finding:
    """A leak of a form that was not searched for still shows if the model has learned to use it."""
    if leakage.step_change and accuracy.by_step[0] < TOO_GOOD * leakage.step_change:
        return warn(accuracy.by_step[0] / leakage.step_change, TOO_GOOD, reason="too-good")
    limit, suspects = limits["leak_residual"], leakage.suspects
    return passed(min((own.residual for own in suspects if own.residual and own.residual >= limit), default=1), limit)
