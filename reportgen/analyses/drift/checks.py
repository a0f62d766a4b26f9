from reportgen.analyses.checking import Evidence, Findings, Threshold, check, passed, skip, warn
from reportgen.analyses.drift import Drift, FeatureDrift
from reportgen.analyses.spread import Spread

TRIFLING = 0.2  # of the error: moving forecasts by that much adds about 2% to it
OTHER_UNITS, TRIFLING_THEN = 5, 0.05  # deviations, from which a shift is more likely a mistake than a change


@check("drift", method=4, drift=Threshold(0.5, "amount"))
def no_drift(drift: Drift, evidence: Evidence) -> Findings:
    most = evidence.config.thresholds["drift"]
    if not drift.features or not evidence.scope.enough:
        yield skip("too-few-windows" if drift.features else "no-train")
        return
    for driver in dict.fromkeys(own.driver for own in drift.features):
        members = [own for own in drift.features if own.driver == driver and own.reference != "unseen-season"]
        if not members:
            yield skip("unseen-season", driver)
            continue
        shift, drifted = max(own.shift for own in members), [own for own in members if own.shift >= most]
        if all(_harmless(own, evidence) for own in drifted):
            yield passed(shift, most, driver, "harmless" if drifted else None)
        else:
            yield warn(shift, most, driver)


def _harmless(drifted: FeatureDrift, evidence: Evidence) -> bool:
    if (response := drifted.response) is None:
        return False
    usual = evidence.config.thresholds["matters"] * evidence.need(Spread).within
    mistaken = drifted.shift >= OTHER_UNITS and drifted.feature != evidence.scope.lag_feature
    return response.change <= (
        usual if response.mae is None else response.mae * (TRIFLING_THEN if mistaken else TRIFLING)
    )
