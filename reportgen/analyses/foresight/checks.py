from reportgen.analyses.checking import Evidence, Findings, Threshold, check, passed, skip, warn
from reportgen.analyses.foresight import Foresight, Foretelling
from reportgen.analyses.importance import Importance

USUAL = 0.1  # share of the variance that an honest input may well explain


@check("known-in-time", foresight=Threshold(0.5))
def known_in_time(foresight: Foresight, evidence: Evidence) -> Findings:
    most, config, importance = evidence.config.thresholds["foresight"], evidence.config, evidence.get(Importance)
    drivers = importance.drivers() if importance else []
    unused = {name for driver in drivers if driver.tier == "low" for name in driver.features}

    def excuse(own: Foretelling) -> str | None:
        if own.old_target:
            return "old-target"
        return "vouched" if config.declared_known(own.feature) else "unused" if own.feature in unused else None

    ahead = [own.name for own in evidence.scope.features if own.stream == "future" and own.name not in unused]
    denied = [name for name in ahead if config.declared_known(name) is False]
    strong = [own for own in foresight.inputs if own.correlation >= most and own.feature not in denied]
    yield from (warn(1, 0, name, "denied") for name in denied)
    for own in strong:
        if reason := excuse(own):
            yield passed(own.correlation, most, own.feature, reason)
        elif own.explained.low is None or own.explained.low > USUAL:
            yield warn(own.correlation, most, own.feature)
        else:
            yield skip("too-few-windows", own.feature)
    if not foresight.tested:
        yield skip("too-few-windows")
    elif not strong and not denied:
        yield passed(max((own.correlation for own in foresight.inputs), default=0), most)
