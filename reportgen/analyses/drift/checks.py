from reportgen.analyses.checking import Evidence, Findings, Threshold, check, skip, warn_unless
from reportgen.analyses.drift import Drift


@check("drift", method=3, drift=Threshold(0.5, "amount"))
def no_drift(drift: Drift, evidence: Evidence) -> Findings:
    most = evidence.config.thresholds["drift"]
    if not drift.features or not evidence.scope.enough:
        yield skip("too-few-windows" if drift.features else "no-train")
        return
    shifts: dict[str, list[float]] = {own.driver: [] for own in drift.features}
    for own in drift.features:
        if own.reference != "unseen-season":
            shifts[own.driver].append(max(own.distance - own.noise, 0))
    for driver, found in shifts.items():
        yield warn_unless(max(found) < most, max(found), most, driver) if found else skip("unseen-season", driver)
