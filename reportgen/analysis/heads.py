"""Section 6: whether a layer's heads do different work, and which are needed."""

import numpy as np

from reportgen.analysis.attention import GateEffects
from reportgen.analysis.maps import MapTotals
from reportgen.analysis.study import Study
from reportgen.results.heads import Heads


def measure_heads(study: Study, maps: list[MapTotals], gates: GateEffects) -> tuple[Heads, ...]:
    found = []
    for n, totals in enumerate(maps):
        count, similarity = totals.layer.heads, totals.similarity()
        removal = tuple(gates[n, head] for head in range(count))
        found.append(
            Heads(
                layer=totals.layer.name,
                similarity=similarity,
                closest=float(similarity[np.triu_indices(count, 1)].max()) if count > 1 else None,
                entropy=totals.entropy_over(1),
                removal=removal,
                needed=sum((effect.share or 0) >= study.thresholds.matters for effect in removal),
            )
        )
    return tuple(found)
