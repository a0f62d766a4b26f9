"""The closing section: saliency, integrated gradients and swapping on one scale."""

from reportgen.analysis.study import Study
from reportgen.results.effects import Effects
from reportgen.results.integrated import Integrated
from reportgen.results.saliency import Saliency
from reportgen.results.summary import Dissent, Summary


def measure_summary(study: Study, effects: Effects, saliency: Saliency, integrated: Integrated) -> Summary:
    """Shares are of the features that all three can measure. A leading one with no gradient is a disagreement."""
    scores: dict[str, dict[str, float]] = {"saliency": {}, "integrated": {}, "permutation": {}}
    for feature, driver, slope, attribution in zip(
        study.features, effects.features, saliency.features, integrated.features, strict=True
    ):
        if driver.effect and slope and attribution:
            scores["saliency"][feature.name] = slope.value * feature.deviation
            scores["integrated"][feature.name] = attribution.value
            scores["permutation"][feature.name] = driver.effect.shift.value
    if not all(any(found.values()) for found in scores.values()):
        return Summary({}, None)
    shares = {method: {name: v / max(found.values()) for name, v in found.items()} for method, found in scores.items()}
    swapped = {driver.name: driver.effect.shift.value for driver in effects.features if driver.effect}
    for name in swapped:
        if name not in shares["permutation"] and swapped[name] >= study.thresholds.top_tier * max(swapped.values()):
            return Summary(shares, Dissent(name, "permutation", "saliency", 0.0))
    dissents = (
        Dissent(name, champion, doubter, shares[doubter][name])
        for champion, found in shares.items()
        for name, share in found.items()
        for doubter in shares
        if share >= study.thresholds.top_tier and doubter != champion
    )
    return Summary(shares, min(dissents, key=lambda dissent: dissent.share))
