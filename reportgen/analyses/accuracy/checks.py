from collections.abc import Callable

from reportgen.analyses.accuracy import NAIVE, Accuracy
from reportgen.analyses.accuracy.standing import Margin, leads, losses
from reportgen.analyses.checking import Evidence, Finding, Findings, Threshold, check, fail, passed, skip, warn
from reportgen.analyses.league import League

FEWEST_FOR_FAR = 10  # windows, on which a far larger error counts
FEWEST_CUTOFFS = 30  # from which the size of a difference is judged, though chance cannot be ruled out
NO_RIVAL = 2 / 3  # times another method's error, under which the model is not level with it, however erratic that is
UNMISTAKABLE = 2.5  # times a threshold, at which a fault needs less proof
MOSTLY_BIAS = 0.5  # of the error, for a target whose values cancel in a total


@check("beats-baseline", method=5, large_loss=Threshold(0.1), material=Threshold(0.05))
def beats_baseline(accuracy: Accuracy, evidence: Evidence) -> Findings:
    """Its value is the model's error over the deciding baseline's, less one."""
    scope, limits = evidence.scope, evidence.config.thresholds
    large, material, statistic = limits["large_loss"], limits["material"], evidence.statistic
    if not scope.judges_median:
        yield skip("not-median")
        return
    margins = sorted((_as_in_league(own, evidence) for own in losses(accuracy, statistic)), key=lambda own: -own.ratio)
    lost = [own for own in margins if own.clear and own.ratio > 1 + material]
    failed = [own for own in lost if own.ratio > 1 + large and own.baseline != "trees"]
    # One that only just passes the limit must also be clearly more than a trifle.
    failed = [own for own in failed if own.at_least > 1 + material or own.ratio > 1 + UNMISTAKABLE * large]
    naive = sorted(leads(accuracy, statistic), key=lambda own: own.ratio)
    led = [own for own in naive if own.ratio <= 1 - material or (own.clear and own.ratio < 1)]

    level = [own for own in margins if own.baseline not in NAIVE and not (own.clear and own.ratio < 1)]
    level = [own for own in level if own.ratio > NO_RIVAL]
    if failed and scope.usable >= FEWEST_FOR_FAR:
        yield _about(failed[0], fail, large)
    elif not naive and not scope.features:
        yield skip("no-history")
    elif not margins or not (scope.enough or (scope.cutoffs or 0) >= FEWEST_CUTOFFS):
        yield skip("too-few-windows")
    elif lost:
        yield _about(lost[0], warn, material, "trees" if lost[0].baseline == "trees" else "loses")
    elif naive and not led:
        yield _about(naive[0], warn, -material, "no-lead")
    elif led and not any(own.clear for own in led):
        yield _about(led[0], passed, -material, "unproven")
    elif level:
        yield _about(level[0], passed, material, "level")
    else:
        yield _about(next((own for own in led if own.clear), margins[0]), passed, 0)


def _as_in_league(margin: Margin, evidence: Evidence) -> Margin:
    """The league also tests the ratio of two models' errors, and the verdict must not pass what that condemns."""
    league = evidence.get(League)
    if not league or league.entries[0].model != margin.baseline or margin.ratio <= 1:
        return margin
    judged = next(entry for entry in league.entries if entry.model == evidence.scope.model)
    return margin if judged.among_best else margin._replace(clear=True)


def _about(margin: Margin, outcome: Callable[..., Finding], threshold: float, reason: str | None = None) -> Finding:
    facts = {"baseline": margin.baseline, "measure": margin.measure, "clear": margin.clear}
    return outcome(margin.ratio - 1, threshold, reason=reason, **facts)


@check("unbiased", total_bias=Threshold(0.1))
def unbiased(accuracy: Accuracy, evidence: Evidence) -> Findings:
    bias, most = accuracy.relative_bias, evidence.config.thresholds["total_bias"]
    if evidence.statistic == "median":  # as any labelled quantile counts
        yield skip("not-mean")
    elif bias is None:
        yield skip("constant-target")
    elif abs(bias.value) < most:
        yield passed(abs(bias.value), most)
    elif accuracy.signed and abs(accuracy.bias.value) < MOSTLY_BIAS * accuracy.mae.value:
        yield passed(abs(accuracy.bias.value) / accuracy.mae.value, MOSTLY_BIAS, reason="signed")
    elif bias.covers(0) and not (bias.low is None and evidence.scope.enough and abs(bias.value) >= UNMISTAKABLE * most):
        yield skip("unclear-bias")
    else:
        yield warn(abs(bias.value), most, reason="high" if bias.value > 0 else "low")
