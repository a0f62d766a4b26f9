from reportgen.analyses.alignment import Alignment
from reportgen.analyses.alignment import checks as alignment_checks
from reportgen.analyses.checking import Evidence, Findings, Threshold, check, fail, fail_unless, skip
from reportgen.analyses.spread import Spread


@check("forecast-varies", method=3, forecast_variation=Threshold(0.01))
def forecast_varies(spread: Spread, evidence: Evidence) -> Findings:
    least = evidence.config.thresholds["forecast_variation"]
    if evidence.scope.audited < 2:
        yield skip("too-few-windows")
    elif _in_other_units(evidence):
        yield skip("other-units")
    elif spread.actual:
        yield fail_unless(spread.overall >= least * spread.actual, spread.overall / spread.actual, least)
    elif spread.overall:
        yield skip("no-target" if spread.actual is None else "constant-target")
    else:
        yield fail(0, least)


def _in_other_units(evidence: Evidence) -> bool:
    """Forecasts in thousands vary little beside the actual values, though training went well."""
    alignment = evidence.get(Alignment)
    found = alignment_checks.forecasts_aligned.findings(alignment, evidence) if alignment else []
    return any(own.reason in ("logged", "scale", "series-scale") for own in found)
