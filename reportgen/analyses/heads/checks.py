from itertools import combinations

from reportgen.analyses.attention import Attention
from reportgen.analyses.checking import Evidence, Findings, Threshold, check, skip, warn_unless
from reportgen.analyses.heads import Heads


@check("heads-differ", method=2, picture="attention", head_similarity=Threshold(0.95))
def heads_differ(heads: Heads, evidence: Evidence) -> Findings:
    """Flat heads have only ripples to compare, so they are left out."""
    most, studied = evidence.config.thresholds["head_similarity"], evidence.need(Attention).by_name()
    for name, own in heads.layers.items():
        patterned = studied[name].patterned_heads
        if len(patterned) > 1:
            closest = max(own.similarity[pair] for pair in combinations(patterned, 2))
            yield warn_unless(closest < most, closest, most, name)
        elif own.closest is None:
            yield skip("one-head", name)
        else:
            yield skip("one-pattern" if patterned else "flat", name)
