"""Section 3: selection weights, held against what swapping each feature does."""

from itertools import permutations

import numpy as np

from reportgen.analysis.study import Study
from reportgen.results.common import Array, Stream
from reportgen.results.effects import Driver, Effects
from reportgen.results.selection import Agreement, Selection, Weight

CLEARLY_LARGER = 2  # times
UNEVEN = 1.5  # times an even share


def measure_selection(study: Study, captured: dict[Stream, Array], effects: Effects) -> Selection:
    weights, agreement = [], {}
    for stream, names in study.windows.names.items():
        if stream not in captured:
            continue
        means = captured[stream].mean(axis=0, dtype="f8").tolist()
        percentiles = np.percentile(captured[stream], [10, 50, 90], axis=0).T.tolist()
        weights += [
            Weight(n, stream, m, tuple(p), 1 / len(names)) for n, m, p in zip(names, means, percentiles, strict=True)
        ]
        ordered = [
            first_weight > second_weight
            for (first, first_weight), (second, second_weight) in permutations(
                zip(map(effects.named, names), means, strict=True), 2
            )
            if _outweighs(first, second)
        ]
        agreement[stream] = Agreement(len(ordered), sum(ordered))
    tiers = {feature.name: feature.possible_tiers for feature in effects.features}
    return Selection(
        weights=tuple(weights),
        agreement=agreement,
        understated=tuple(w.feature for w in weights if tiers[w.feature] == ("high",) and w.mean < w.even / UNEVEN),
        overstated=tuple(w.feature for w in weights if tiers[w.feature] == ("low",) and w.mean > w.even * UNEVEN),
    )


def _outweighs(first: Driver, second: Driver) -> bool:
    """Only such pairs can judge the weights: the order of near-equal or idle features is noise."""
    if first.effect is None or second.effect is None or first.tier == "low":
        return False
    larger, smaller = first.effect.shift, second.effect.shift
    return larger.value >= CLEARLY_LARGER * smaller.value and larger.bounds()[0] > smaller.bounds()[1]
