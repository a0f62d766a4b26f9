import numpy as np

from reportgen.analyses.analysis import gap_reason
from reportgen.analyses.attention import Attention, LayerAttention
from reportgen.analyses.attention.faithfulness import carries, deletion_test
from reportgen.analyses.checking import Evidence, Finding, Findings, Threshold, check, skip, warn, warn_unless


@check("attention-has-pattern", method=2, picture="attention", flat_entropy=Threshold(0.98))
def has_pattern(attention: Attention, evidence: Evidence) -> Findings:
    """One sharp head among many can carry the whole forecast, so the head with the least entropy decides."""
    flat = evidence.config.thresholds["flat_entropy"]
    for name, studied in attention.by_name().items():
        if studied.entropy is None:
            yield skip("one-key", name)
        else:
            yield warn_unless(bool(studied.patterned_heads), np.nanmin(studied.head_entropy), flat, name)


@check("attention-matters", picture="attention")
def matters(attention: Attention, evidence: Evidence) -> Findings:
    least = evidence.config.thresholds["matters"]
    for name, studied in attention.by_name().items():
        if studied.entropy is None:
            yield skip("one-key", name)
        elif studied.uniform is None or studied.uniform.share is None:
            yield skip(gap_reason(evidence.gaps, "gates") or "constant-forecast", name)
        else:
            yield warn_unless(studied.uniform.reaches(least), studied.uniform.share.value, least, name)


@check(
    "attention-faithful",
    method=4,
    picture="attention",
    carried=Threshold(0.02),
    faithful_ratio=Threshold(1.5, "ratio"),
    stack_agreement=Threshold(0.3),
)
def faithful(attention: Attention, evidence: Evidence) -> Findings:
    for name, studied in attention.by_name().items():
        if not studied.patterned_heads:
            yield skip("one-key" if studied.entropy is None else "flat", name)
        elif "gates" in evidence.gaps or studied.patched is None or studied.patched.share is None:
            yield skip(gap_reason(evidence.gaps, "gates") or "constant-forecast", name)
        else:
            yield _faithful_layer(studied, evidence.config.thresholds)
    # Among many heads, a few point at the right place by luck.
    agreement = attention.stack.agreement if attention.stack else None
    least = evidence.config.thresholds["stack_agreement"]
    if agreement is not None and agreement < least and any(own.faithful_heads for own in attention.layers):
        yield warn(agreement, least, reason="stack")


def _faithful_layer(studied: LayerAttention, limits: dict[str, float]) -> Finding:
    """The finding reports the best of the faithful heads or, if there is none, the one that came nearest."""
    name, holds = studied.layer.name, bool(studied.faithful_heads)
    carrying = studied.faithful_heads or [head for head in studied.patterned_heads if carries(studied, head, limits)]
    if tests := [test for head in carrying if (test := deletion_test(studied, head, limits))]:
        best = max(tests, key=lambda test: test.ratio)
        if not holds and best.ratio >= limits["faithful_ratio"] and best.difference.bounds()[0] <= 0:
            return skip("too-few-windows", name)
        return warn_unless(holds, best.ratio, limits["faithful_ratio"], name, "steps", head=best.head)
    if carrying and set(carrying) <= set(studied.sinks):
        return skip("sink", name)
    if carrying:
        return skip("no-favourite", name) if studied.deletion_tests else skip("unknown-keys", name)
    carried = max(studied.heads_patched[head].strength for head in studied.patterned_heads)
    return warn(carried, limits["carried"], name, "output")
