"""Sections 4 and 5: what each attention layer looks at, and what happens when it may not choose."""

import numpy as np

from reportgen.measure.maps import entropy
from reportgen.measure.measurements import Measurements
from reportgen.results.attention import Attention, as_stored
from reportgen.summarise.scope import Scope

NEIGHBOURHOOD = 1


def summarise_attention(measured: Measurements, n: int, scope: Scope, *, private: bool) -> Attention:
    totals = measured.readings.maps[n]
    layer, mean, even = totals.layer, totals.mean(), totals.even()
    own = float(totals.entropy_over(None))
    locality = None
    if totals.self_attention and layer.keys > NEIGHBOURHOOD + 1:
        near = np.abs(np.subtract.outer(np.arange(layer.rows), np.arange(layer.keys))) <= NEIGHBOURHOOD
        locality = float(mean[:, near].sum() / even[:, near].sum())
    return Attention(
        layer=layer,
        entropy=None if np.isnan(own) else own,
        entropy_of_mean=None if np.isnan(own) else float(entropy(mean).sum() / entropy(even).sum()),
        top_weight=totals.top_weight(),
        mean=as_stored(mean),
        example=None if private else measured.readings.examples[n],
        locality=locality,
        symmetry=totals.symmetry(),
        uniform=scope.effect(measured.gated[n].uniform) if measured.gated else None,
        grafted=scope.effect(measured.gated[n].grafted) if measured.gated else None,
    )
