"""Does the attention show anything, and does it matter?"""

from reportgen.checks.rule import Findings, Rule
from reportgen.results import Results


def has_pattern(results: Results) -> Findings:
    rule, flat = Rule("attention-has-pattern"), results.config.thresholds.flat_entropy
    if not results.attention:
        yield rule.skip("no-attention")
    for studied in results.attention:
        if studied.entropy is None:
            yield rule.skip("one-key", studied.layer.name)
        else:
            yield rule.judge(studied.entropy < flat, studied.entropy, flat, studied.layer.name)


def matters(results: Results) -> Findings:
    rule, least = Rule("attention-matters"), results.config.thresholds.matters
    if not results.attention:
        yield rule.skip("no-attention")
    for studied in results.attention:
        share = studied.uniform.share
        if studied.entropy is None or share is None:
            yield rule.skip("one-key" if studied.entropy is None else "constant-forecast", studied.layer.name)
        else:
            yield rule.judge(share >= least, share, least, studied.layer.name)


def heads_differ(results: Results) -> Findings:
    rule, thresholds = Rule("heads-differ"), results.config.thresholds
    if not results.attention:
        yield rule.skip("no-attention")
    entropies = {studied.layer.name: studied.entropy for studied in results.attention}
    for heads in results.heads:
        entropy = entropies[heads.layer]
        if heads.closest is None:
            yield rule.skip("one-head", heads.layer)
        elif entropy is None or entropy >= thresholds.flat_entropy:
            yield rule.skip("flat", heads.layer)
        else:
            yield rule.judge(
                heads.closest < thresholds.head_similarity, heads.closest, thresholds.head_similarity, heads.layer
            )
