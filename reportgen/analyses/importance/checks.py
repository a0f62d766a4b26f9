from reportgen.analyses.checking import Evidence, Findings, check, skip, warn_unless
from reportgen.analyses.importance import Importance


@check("uses-history")
def uses_history(importance: Importance, evidence: Evidence) -> Findings:
    past, least = importance.streams["dynamic"], evidence.config.thresholds["matters"]
    if "dynamic" in importance.failed_streams:
        yield skip("not-forecast")
    elif past is None or past.share is None:
        yield skip("untestable" if past is None else "constant-forecast")
    else:
        nowhere = past.largest_step_share() < least
        yield warn_unless(past.share.value >= least, past.share.value, least, reason="ignored" if nowhere else None)
