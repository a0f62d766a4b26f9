from reportgen.analyses.agreement import Agreement, Disagreement
from reportgen.analyses.analysis import Absent, gap_reason
from reportgen.analyses.audit import Audit
from reportgen.analyses.importance import Importance
from reportgen.analyses.integrated_gradients import IntegratedGradients
from reportgen.analyses.saliency import Saliency


def compute(audit: Audit) -> Agreement | Absent:
    """The shares are of the drivers that all three methods can measure within a series."""
    saliency, integrated = audit.get(Saliency), audit.get(IntegratedGradients)
    slopes, attributions = saliency.scaled(audit.scope) if saliency else {}, integrated.scores if integrated else {}
    within = [driver for driver in audit.need(Importance).drivers() if not driver.between]
    permuted = {driver.name: driver.effect.change.value for driver in within if driver.effect}
    scores: dict[str, dict[str, float]] = {"saliency": {}, "integrated": {}, "permutation": {}}
    for name, change in permuted.items():
        slope, attribution = slopes.get(name), attributions.get(name)
        if slope and attribution:
            scores["saliency"][name] = slope.value
            scores["integrated"][name] = attribution.value
            scores["permutation"][name] = change
    if not all(any(own.values()) for own in scores.values()):
        return Absent(gap_reason(audit.gaps, "gradients", "integration") or "nothing-to-order")
    shares = {method: {name: own[name] / max(own.values()) for name in own} for method, own in scores.items()}
    return Agreement(shares, _worst(shares, permuted, audit.config.thresholds["top_tier"]))


def _worst(shares: dict[str, dict[str, float]], permuted: dict[str, float], top_tier: float) -> Disagreement:
    """A leading driver with no gradient is a disagreement too."""
    for name, change in permuted.items():
        if name not in shares["permutation"] and change >= top_tier * max(permuted.values()):
            return Disagreement(name, "permutation", "saliency", 0.0)
    leading = [(method, name) for method, own in shares.items() for name in own if own[name] >= top_tier]
    candidates = [
        Disagreement(name, method, other, shares[other][name])
        for method, name in leading
        for other in shares
        if other != method
    ]
    return min(candidates, key=lambda own: own.share)
