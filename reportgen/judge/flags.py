"""Tiers, and the other words that sections use and checks build on."""

from collections.abc import Iterator
from itertools import permutations

import numpy as np

from reportgen.judge.behaviour import flag_behaviour, unusual_periods
from reportgen.judge.faithfulness import is_faithful
from reportgen.judge.reruns import flag_reruns
from reportgen.judge.tiers import rate
from reportgen.results import Evidence, thresholds
from reportgen.results.attention import Attention
from reportgen.results.common import Effect, Stream
from reportgen.results.contrast import Contrast
from reportgen.results.judgement import (
    Agreement,
    ContrastFlags,
    Dissent,
    Judgement,
    LayerFlags,
    MapVerdict,
    Rating,
    SelectionFlags,
    Swing,
)


def flag(evidence: Evidence) -> Judgement:
    limits, effects = evidence.config.thresholds, evidence.effects
    ratings = {d.name: rate(d.effect.share, limits) for d in (*effects.features, *effects.groups) if d.effect}
    layers = {studied.layer.name: _layer(evidence, studied) for studied in evidence.attention}
    return Judgement(
        ratings=ratings,
        layers=layers,
        selection=_selection(evidence, ratings),
        swings=tuple(_swings(evidence)),
        contrast=_contrast(evidence, evidence.contrast) if evidence.contrast else None,
        dissent=_dissent(evidence),
        behaviour=flag_behaviour(evidence, ratings),
        reruns=flag_reruns(evidence, layers),
        unusual=unusual_periods(evidence, layers),
    )


def reaches(effect: Effect | None, share: float) -> bool:
    return bool(effect and effect.share and effect.share.value >= share)


def _layer(evidence: Evidence, studied: Attention) -> LayerFlags:
    limits, keys, uniform = evidence.config.thresholds, studied.layer.keys, studied.uniform
    own, of_mean = (1.0 if entropy is None else entropy for entropy in (studied.entropy, studied.entropy_of_mean))
    harms = bool(uniform and uniform.mae_change and uniform.mae_change.bounds()[0] > 0)
    heads = evidence.heads_of(studied.layer.name)
    patterned = tuple(np.flatnonzero(heads.entropy < limits.flat_entropy).tolist())
    return LayerFlags(
        sharp=keys**own <= thresholds.SHARP * keys,
        mean_hides_pattern=bool(patterned) and 1 - of_mean < (1 - own) / thresholds.HIDDEN_BY_MEAN,
        decisive=harms and reaches(uniform, limits.high_tier),
        needed_heads=sum(reaches(effect, limits.matters) for effect in heads.removal),
        patterned_heads=patterned,
        faithful_heads=tuple(head for head in patterned if is_faithful(evidence, studied, head)),
    )


def _selection(evidence: Evidence, ratings: dict[str, Rating]) -> SelectionFlags:
    drivers = {driver.name: driver for driver in evidence.effects.drivers()}

    def outweighs(first: str, second: str) -> bool:
        """Only such pairs can judge the weights: the order of near-equal or idle features is noise."""
        larger, smaller = drivers[first].effect, drivers[second].effect
        if (
            not (larger and smaller)
            or ratings[first].tier == "low"
            or drivers[first].between != drivers[second].between
        ):
            return False
        twofold = larger.shift.value >= thresholds.CLEARLY_LARGER * smaller.shift.value
        return twofold and larger.shift.bounds()[0] > smaller.shift.bounds()[1]

    weights, agreement = [w for name, w in evidence.weights.items() if name in drivers], dict[Stream, Agreement]()
    for stream in dict.fromkeys(weight.stream for weight in weights):
        pairs = permutations((weight for weight in weights if weight.stream == stream), 2)
        # A large group has a large sum anyway, so its weight for each column may also put it in order.
        ordered = [
            first.mean > second.mean or first.mean / first.even > second.mean / second.even
            for first, second in pairs
            if outweighs(first.feature, second.feature)
        ]
        agreement[stream] = Agreement(len(ordered), sum(ordered))
    tested = [(w.feature, w.mean / w.even, ratings[w.feature].possible) for w in weights if w.feature in ratings]
    uneven = thresholds.UNEVEN_WEIGHT
    return SelectionFlags(
        agreement=agreement,
        understated=tuple(name for name, ratio, tiers in tested if tiers == ("high",) and ratio < 1 / uneven),
        overstated=tuple(name for name, ratio, tiers in tested if tiers == ("low",) and ratio > uneven),
    )


def largest_step_share(effect: Effect) -> float:
    return (
        effect.share.value * effect.by_step.max() / effect.by_step.mean() if effect.share and effect.shift.value else 0
    )


def _swings(evidence: Evidence) -> Iterator[Swing]:
    for driver in evidence.effects.drivers() if evidence.data.counts.enough else ():
        if driver.effect and largest_step_share(driver.effect) >= evidence.config.thresholds.matters:
            steps, noise = driver.effect.by_step, thresholds.STEP_NOISE * driver.effect.by_step_error
            strongest, weakest = int(steps.argmax()), int(steps.argmin())
            if steps[strongest] - noise[strongest] > thresholds.CLEARLY_LARGER * (steps[weakest] + noise[weakest]):
                yield Swing(driver.name, strongest + 1, float(steps.max()), weakest + 1, float(steps.min()))


def _contrast(evidence: Evidence, contrast: Contrast) -> ContrastFlags:
    limits, maps = evidence.config.thresholds, contrast.maps
    # A rotation that lines the groups up again, as a whole day does, is no test of chance.
    testable = evidence.data.counts.enough and (contrast.realigned or 0) <= limits.significance
    verdict: MapVerdict | None = "differs"
    if maps is None:
        verdict = None
    elif maps.distance < limits.contrast_distance:
        verdict = "negligible"
    elif maps.p_value is None:
        verdict = "cannot-tell"
    elif maps.p_value > limits.significance:
        verdict = "chance" if testable else "cannot-tell"
    rare = (gap.feature for gap in contrast.features if gap.p_value is not None and gap.p_value <= limits.significance)
    return ContrastFlags(testable, tuple(rare), verdict)


def _dissent(evidence: Evidence) -> Dissent | None:
    """A leading feature with no gradient is a disagreement too."""
    shares, top_tier = evidence.summary.shares, evidence.config.thresholds.top_tier
    if not shares:
        return None
    swapped = {d.name: d.effect.shift.value for d in evidence.effects.drivers() if d.effect and not d.between}
    for name, size in swapped.items():
        if name not in shares["permutation"] and size >= top_tier * max(swapped.values()):
            return Dissent(name, "permutation", "saliency", 0.0)
    dissents = (
        Dissent(name, champion, doubter, shares[doubter][name])
        for champion, found in shares.items()
        for name, share in found.items()
        for doubter in shares
        if share >= top_tier and doubter != champion
    )
    return min(dissents, key=lambda dissent: dissent.share)
