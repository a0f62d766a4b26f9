"""Does the attention show anything, and does it matter?"""

from itertools import combinations

import numpy as np

from reportgen.judge.faithfulness import carries, step_test
from reportgen.judge.rule import Findings, Rule, lacking
from reportgen.results import Evidence
from reportgen.results.attention import Attention
from reportgen.results.findings import Finding, SkipReason
from reportgen.results.judgement import Judgement, LayerFlags


def has_pattern(evidence: Evidence, judgement: Judgement) -> Findings:
    """One sharp head among many can carry the whole forecast, so the least even head decides."""
    rule, flat = Rule("attention-has-pattern"), evidence.config.thresholds.flat_entropy
    if not evidence.attention:
        yield rule.skip(_nothing_read(evidence))
    for studied in evidence.attention:
        name = studied.layer.name
        if studied.entropy is None:
            yield rule.skip("one-key", name)
        else:
            least = float(np.nanmin(evidence.heads_of(name).entropy))
            yield rule.judge(bool(judgement.layers[name].patterned_heads), least, flat, name)


def _nothing_read(evidence: Evidence) -> SkipReason:
    return lacking(
        evidence, "attention-failed" if evidence.data.model.unreadable_layers else "no-attention", "attention"
    )


def matters(evidence: Evidence, judgement: Judgement) -> Findings:
    rule, least = Rule("attention-matters"), evidence.config.thresholds.matters
    if not evidence.attention:
        yield rule.skip(_nothing_read(evidence))
    for studied in evidence.attention:
        share = studied.uniform.share if studied.uniform else None
        if studied.entropy is None:
            yield rule.skip("one-key", studied.layer.name)
        elif share is None:
            yield rule.skip(lacking(evidence, "constant-forecast", "gates"), studied.layer.name)
        else:
            yield rule.judge(share.value >= least, share.value, least, studied.layer.name)


def faithful(evidence: Evidence, judgement: Judgement) -> Findings:
    rule = Rule("attention-faithful")
    if not evidence.attention:
        yield rule.skip(_nothing_read(evidence))
    for studied in evidence.attention:
        name = studied.layer.name
        flags = judgement.layers[name]
        if not flags.patterned_heads:
            yield rule.skip("one-key" if studied.entropy is None else "flat", name)
        elif "gates" in evidence.gaps or not (studied.grafted and studied.grafted.share):
            yield rule.skip(lacking(evidence, "constant-forecast", "gates"), name)
        else:
            yield _faithful_layer(rule, evidence, studied, flags)


def _faithful_layer(rule: Rule, evidence: Evidence, studied: Attention, flags: LayerFlags) -> Finding:
    """Reports the best of the faithful heads or, if there is none, the one that came nearest."""
    name, limits, heads = studied.layer.name, evidence.config.thresholds, evidence.heads_of(studied.layer.name)
    carrying = flags.faithful_heads or [head for head in flags.patterned_heads if carries(evidence, studied, head)]
    if tests := [test for head in carrying if (test := step_test(evidence, heads, head))]:
        best = max(tests, key=lambda test: test.ratio)
        if not flags.faithful_heads and best.ratio >= limits.faithful_ratio and best.gap.bounds()[0] <= 0:
            return rule.skip("too-few-windows", name)
        return rule.judge(bool(flags.faithful_heads), best.ratio, limits.faithful_ratio, name, "steps")
    effects = [studied.grafted] if carrying else [heads.removal[head] for head in flags.patterned_heads]
    share = max(effect.share.value for effect in effects if effect and effect.share)
    return rule.judge(bool(flags.faithful_heads), share, limits.carried, name, "output")


def heads_differ(evidence: Evidence, judgement: Judgement) -> Findings:
    """Flat heads have only ripples to compare, so they are left out."""
    rule, most = Rule("heads-differ"), evidence.config.thresholds.head_similarity
    if not evidence.attention:
        yield rule.skip(_nothing_read(evidence))
    for heads in evidence.heads:
        pairs = combinations(judgement.layers[heads.layer].patterned_heads, 2)
        if similarities := [float(heads.similarity[pair]) for pair in pairs]:
            yield rule.judge(max(similarities) < most, max(similarities), most, heads.layer)
        else:
            alone: SkipReason = "one-pattern" if judgement.layers[heads.layer].patterned_heads else "flat"
            yield rule.skip("one-head" if heads.closest is None else alone, heads.layer)
