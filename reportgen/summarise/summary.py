"""The closing section: saliency, integrated gradients and swapping on one scale."""

from reportgen.plan.plan import Plan
from reportgen.results.effects import Effects
from reportgen.results.integrated import Integrated
from reportgen.results.saliency import Saliency
from reportgen.results.summary import Summary


def summarise_methods(plan: Plan, effects: Effects, saliency: Saliency, integrated: Integrated) -> Summary:
    """Shares are of the drivers that all three can measure within a series."""
    scores: dict[str, dict[str, float]] = {"saliency": {}, "integrated": {}, "permutation": {}}
    slopes = {f.name: s and s.times(f.deviation) for f, s in zip(plan.features, saliency.features, strict=True)}
    slopes |= saliency.groups
    attributions = dict(zip(plan.columns, integrated.features, strict=True)) | integrated.groups
    for driver in effects.drivers():
        slope, attribution = slopes.get(driver.name), attributions.get(driver.name)
        if driver.effect and not driver.between and slope and attribution:
            scores["saliency"][driver.name] = slope.value
            scores["integrated"][driver.name] = attribution.value
            scores["permutation"][driver.name] = driver.effect.shift.value
    if not all(any(found.values()) for found in scores.values()):
        return Summary({})
    return Summary(
        {method: {name: v / max(found.values()) for name, v in found.items()} for method, found in scores.items()}
    )
