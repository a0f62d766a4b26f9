from reportgen.analyses.checking import Evidence, Findings, Threshold, check, fail, passed, skip, warn, warn_unless
from reportgen.analyses.outputs import Outputs

MOSTLY = 0.5  # of the windows
MOST_NAMED = 12


@check("forecasts-complete", not_forecast=Threshold(0.1))
def forecasts_complete(_: Outputs, evidence: Evidence) -> Findings:
    """The windows that a model cannot forecast may be the hard ones, and are in none of its errors."""
    scope, most = evidence.scope, evidence.config.thresholds["not_forecast"]
    lacking = (scope.left_out or {}).get("not-forecast", 0)
    share = lacking / (scope.usable + lacking)
    yield fail(share, most) if share >= max(MOSTLY, most) else warn_unless(share < most, share, most)


@check("other-outputs", behind_constant=Threshold(1.5, "ratio"))
def other_outputs(outputs: Outputs, evidence: Evidence) -> Findings:
    most = evidence.config.thresholds["behind_constant"]
    ratios = {
        f"output {n}": own.mae / own.constant_mae
        for n, own in enumerate(outputs.outputs)
        if n != evidence.settings.output_index and own.mae is not None and own.constant_mae
    }
    if not ratios:
        yield skip("no-other-output")
    elif not evidence.scope.enough:
        yield skip("too-few-windows")
    else:
        worst = sorted(ratios, key=ratios.__getitem__, reverse=True)[:MOST_NAMED]
        alarms = [warn(ratios[name], most, name) for name in worst if ratios[name] >= most]
        yield from alarms or [passed(ratios[worst[0]], most)]
