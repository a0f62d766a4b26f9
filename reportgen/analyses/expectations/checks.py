from reportgen.analyses.checking import Evidence, Findings, Threshold, check, skip, warn, warn_unless
from reportgen.analyses.expectations import Expectations
from reportgen.analyses.importance import Importance

FAINT_RESPONSE = 0.1  # of `matters`


@check("direction-met", method=2, against_direction=Threshold(0.2))
def direction_met(expectations: Expectations, evidence: Evidence) -> Findings:
    drivers, limits = evidence.need(Importance).named(evidence.config.direction), evidence.config.thresholds
    measured = {direction.feature: direction for direction in expectations.directions}
    if not evidence.config.direction:
        yield skip("no-expectations")
    for name in evidence.config.direction:
        if (found := measured.get(name)) is None:
            varies = drivers[name].effect or drivers[name].failed
            yield skip("not-forecast" if varies else "untestable", name)
        elif found.share < FAINT_RESPONSE * (drivers[name].strength if drivers[name].by_error else limits["matters"]):
            yield skip("no-response", name)
        else:
            overall, most = found.against if found.overall is None else found.overall, limits["against_direction"]
            if found.contrary and overall < most:
                yield warn(found.contrary, 0, name, "series")
            else:
                yield warn_unless(overall < most, overall, most, name)


@check("expectations-met", method=3)
def expectations_met(_: Expectations, evidence: Evidence) -> Findings:
    drivers, limits = evidence.need(Importance).named(evidence.config.expect), evidence.config.thresholds
    if not evidence.config.expect:
        yield skip("no-expectations")
    for name, declared in evidence.config.expect.items():
        effect, rating = drivers[name].effect, drivers[name].rating
        if effect is None or rating is None:
            yield skip("not-forecast" if drivers[name].failed else "untestable", name)
        elif effect.share is None:
            yield skip("constant-forecast", name)
        elif not evidence.scope.enough:
            yield skip("too-few-windows", name)
        else:
            against_high = declared == "high" or (declared == "moderate" and rating.tier == "high")
            if rating.by_error and effect.mae_rise:
                edge = limits["high_rise" if against_high else "moderate_rise"]
                yield warn_unless(declared in rating.possible, effect.mae_rise.value, edge, name, "by-error")
            else:
                edge = limits["high_tier" if against_high else "matters"]
                yield warn_unless(declared in rating.possible, effect.share.value, edge, name)
