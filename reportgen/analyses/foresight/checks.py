from reportgen.analyses.checking import Evidence, Findings, Threshold, check, passed, skip, warn
from reportgen.analyses.foresight import Foresight, Foretelling
from reportgen.analyses.importance import Importance

USUAL = 0.1  # share of the variance that an honest input may well explain


@check("known-in-time", foresight=Threshold(0.5))
def known_in_time(foresight: Foresight, evidence: Evidence) -> Findings:
    most, config, importance = evidence.config.thresholds["foresight"], evidence.config, evidence.get(Importance)
    if not foresight.tested:
        yield skip("too-few-windows")
        return
    drivers = importance.drivers() if importance else []
    unused = {name for driver in drivers if driver.tier == "low" for name in driver.features}

    def excuse(own: Foretelling) -> str | None:
        if own.old_target:
            return "old-target"
        return "vouched" if config.vouched(own.feature) else "unused" if own.feature in unused else None

    strong = [own for own in foresight.inputs if own.correlation >= most]
    for own in strong:
        if reason := excuse(own):
            yield passed(own.correlation, most, own.feature, reason)
        elif own.explained.low is None or own.explained.low > USUAL:
            yield warn(own.correlation, most, own.feature)
        else:
            yield skip("too-few-windows", own.feature)
    if not strong:
        yield passed(max((own.correlation for own in foresight.inputs), default=0), most)
