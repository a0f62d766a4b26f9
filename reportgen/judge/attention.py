"""Does the attention show anything, and does it matter?"""

from reportgen.judge.rule import Findings, Rule, lacking
from reportgen.results import Evidence
from reportgen.results.judgement import Judgement


def has_pattern(evidence: Evidence, judgement: Judgement) -> Findings:
    rule, flat = Rule("attention-has-pattern"), evidence.config.thresholds.flat_entropy
    if not evidence.attention:
        yield rule.skip(lacking(evidence, "no-attention", "attention"))
    for studied in evidence.attention:
        if studied.entropy is None:
            yield rule.skip("one-key", studied.layer.name)
        else:
            yield rule.judge(studied.entropy < flat, studied.entropy, flat, studied.layer.name)


def matters(evidence: Evidence, judgement: Judgement) -> Findings:
    rule, least = Rule("attention-matters"), evidence.config.thresholds.matters
    if not evidence.attention:
        yield rule.skip(lacking(evidence, "no-attention", "attention"))
    for studied in evidence.attention:
        share = studied.uniform.share if studied.uniform else None
        if studied.entropy is None:
            yield rule.skip("one-key", studied.layer.name)
        elif share is None:
            yield rule.skip(lacking(evidence, "constant-forecast", "gates"), studied.layer.name)
        else:
            yield rule.judge(share.value >= least, share.value, least, studied.layer.name)


def heads_differ(evidence: Evidence, judgement: Judgement) -> Findings:
    rule, thresholds = Rule("heads-differ"), evidence.config.thresholds
    if not evidence.attention:
        yield rule.skip(lacking(evidence, "no-attention", "attention"))
    entropies = {studied.layer.name: studied.entropy for studied in evidence.attention}
    for heads in evidence.heads:
        entropy = entropies[heads.layer]
        if heads.closest is None:
            yield rule.skip("one-head", heads.layer)
        elif entropy is None or entropy >= thresholds.flat_entropy:
            yield rule.skip("flat", heads.layer)
        else:
            yield rule.judge(
                heads.closest < thresholds.head_similarity, heads.closest, thresholds.head_similarity, heads.layer
            )
