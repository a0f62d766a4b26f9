from reportgen.analyses.checking import Evidence, Finding, Findings, Threshold, check, passed, skip, warn
from reportgen.analyses.importance import CLEARLY_LARGER, Driver, Importance, rate
from reportgen.analyses.partial_dependence import RARE, PartialDependence
from reportgen.analyses.reruns import Reruns
from reportgen.analyses.spread import Spread
from reportgen.stats.estimate import capped_ratio


@check("stable-across-runs", method=3, picture="drivers", run_likeness=Threshold(0.5))
def stable_across_runs(reruns: Reruns, evidence: Evidence) -> Findings:
    flags = (evidence.get(PartialDependence) or PartialDependence()).flags
    drivers = [driver for driver in evidence.need(Importance).drivers() if driver.effect or driver.name in flags]
    if not evidence.scope.enough:
        yield skip("too-few-windows")
    elif not drivers or not evidence.need(Spread).overall:
        yield skip("constant-forecast")
    else:
        yield from (_stable(driver, reruns, evidence) for driver in drivers)


def _stable(driver: Driver, reruns: Reruns, evidence: Evidence) -> Finding:
    """An effect just either side of a tier's edge is the same explanation, so it must also differ twofold."""
    name, limits = driver.name, evidence.config.thresholds
    shares = [driver.effect.share if driver.effect else None, *(run.shares.get(name) for run in reruns.runs)]
    ratings = [driver.rating, *(run.ratings.get(name) for run in reruns.runs)]
    runs = [
        (share.value if share else 0, own or rate(None, limits)) for share, own in zip(shares, ratings, strict=True)
    ]
    runs.sort(key=lambda run: run[0])
    (least, lowest), (most, highest) = runs[0], runs[-1]
    ratio = capped_ratio(most, least, both_zero=1)
    moved = lowest.tier != highest.tier and ratio >= CLEARLY_LARGER
    similarity, alike = min(run.similarity.get(name, 1.0) for run in reruns.runs), limits["run_likeness"]
    if moved and set(lowest.possible).isdisjoint(highest.possible):
        return warn(ratio, CLEARLY_LARGER, name)
    if lowest.tier != "low" and similarity <= -alike:
        return warn(similarity, -alike, name, "opposite")
    kept = min(_kept_when_on(part, reruns, evidence) for part in (driver.members if driver.variable else (name,)))
    if kept < 1 / CLEARLY_LARGER:
        return warn(kept, 1 / CLEARLY_LARGER, name, "when-on")
    if highest.tier == "high" and lowest.tier != "low" and similarity < alike:
        return warn(similarity, alike, name, "unlike")
    if moved:
        return skip("too-few-windows", name)
    return passed(ratio if lowest.tier != highest.tier else 1, CLEARLY_LARGER, name)


def _kept_when_on(name: str, reruns: Reruns, evidence: Evidence) -> float:
    """A rare flag's tier says little. This is the least share of its largest effect when on that any run keeps."""
    every = ((evidence.get(PartialDependence) or PartialDependence()).flags, *(run.flags for run in reruns.runs))
    flags = [own[name] for own in every if name in own]
    largest = max(flags, key=lambda flag: flag.size, default=None)
    high = evidence.config.thresholds["high_tier"] * evidence.need(Spread).within
    if largest is None or largest.share_on > RARE or largest.size < high or not largest.size:
        return 1.0
    return min(flag.effect / largest.effect if largest.one_way else flag.size / largest.size for flag in flags)
