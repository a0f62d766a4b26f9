"""Section 6: whether a layer's heads do different work, and which are needed."""

import numpy as np

from reportgen.measure.measurements import Measurements
from reportgen.measure.pointing import Pointed
from reportgen.results.heads import Heads, Pointing
from reportgen.summarise.scope import Scope


def summarise_heads(measured: Measurements, n: int, scope: Scope) -> Heads:
    totals = measured.readings.maps[n]
    count, similarity = totals.layer.heads, totals.similarity()
    return Heads(
        layer=totals.layer.name,
        similarity=similarity,
        closest=float(similarity[np.triu_indices(count, 1)].max()) if count > 1 else None,
        entropy=totals.entropy_over(1),
        removal=tuple(map(scope.effect, measured.gated[n].heads)) if measured.gated else (),
        pointing=tuple(_pointing(measured, found, scope) for found in measured.pointed if found.layer == n),
    )


def _pointing(measured: Measurements, found: Pointed, scope: Scope) -> Pointing:
    gap = scope.over_own_spread(measured.forecasts.layout.explained(found.most.size - found.least.size))
    effects = scope.effect(found.most), scope.effect(found.least)
    return Pointing(found.head, found.weight_ratio, *effects, scope.trial_mean(found.most, gap))
