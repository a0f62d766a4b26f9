import numpy as np

from reportgen.analyses.attention import Attention
from reportgen.analyses.audit import Audit
from reportgen.analyses.capture.compute import tensors
from reportgen.analyses.heads import Heads, LayerHeads


def compute(audit: Audit) -> Heads:
    studied, layers = audit.need(Attention).by_name(), {}
    for totals in tensors(audit).maps:
        name, count, similarity = totals.layer.name, totals.layer.heads, totals.similarity()
        closest = float(similarity[np.triu_indices(count, 1)].max()) if count > 1 else None
        needed = sum(effect.reaches(audit.config.thresholds["matters"]) for effect in studied[name].heads_patched)
        layers[name] = LayerHeads(similarity, closest, needed)
    return Heads(layers)
