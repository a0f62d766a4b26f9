"""The closing section: saliency, integrated gradients and swapping on one scale."""

from reportgen.plan.plan import Plan
from reportgen.results.effects import Effects
from reportgen.results.integrated import Integrated
from reportgen.results.saliency import Saliency
from reportgen.results.summary import Summary


def summarise_methods(plan: Plan, effects: Effects, saliency: Saliency, integrated: Integrated) -> Summary:
    """Shares are of the features that all three can measure within a series."""
    scores: dict[str, dict[str, float]] = {"saliency": {}, "integrated": {}, "permutation": {}}
    for feature, driver, slope, attribution in zip(
        plan.features, effects.features, saliency.features, integrated.features, strict=True
    ):
        if driver.effect and not driver.between and slope and attribution:
            scores["saliency"][feature.name] = slope.value * feature.deviation
            scores["integrated"][feature.name] = attribution.value
            scores["permutation"][feature.name] = driver.effect.shift.value
    if not all(any(found.values()) for found in scores.values()):
        return Summary({})
    return Summary(
        {method: {name: v / max(found.values()) for name, v in found.items()} for method, found in scores.items()}
    )
