"""What does the model use, and can the explanations of that be trusted?"""

from statistics import fmean

from reportgen.checks.rule import Findings, Rule
from reportgen.results import Results


def uses_history(results: Results) -> Findings:
    rule, past, least = Rule("uses-history"), results.effects.streams["dynamic"], results.config.thresholds.matters
    if past is None or past.share is None:
        yield rule.skip("untestable" if past is None else "constant-forecast")
    else:
        nowhere = past.by_step.max() < least * results.effects.spread
        yield rule.judge(past.share >= least, past.share, least, reason="ignored" if nowhere else None)


def selection_agrees(results: Results) -> Findings:
    rule, least = Rule("vsn-agrees"), results.config.thresholds.selection_agreement
    if not results.selection.agreement:
        yield rule.skip("no-selection")
    for stream, agreement in results.selection.agreement.items():
        if agreement.pairs:
            share = agreement.agreeing / agreement.pairs
            yield rule.judge(share >= least, share, least, stream)
        else:
            yield rule.skip("nothing-to-order" if results.data.counts.enough else "too-few-windows", stream)


def methods_agree(results: Results) -> Findings:
    rule, dissent, least = Rule("methods-agree"), results.summary.dissent, results.config.thresholds.method_agreement
    if dissent is None or (dissent.share and len(results.summary.shares["permutation"]) < 2):
        yield rule.skip("nothing-to-order")
    elif not results.data.counts.enough:
        yield rule.skip("too-few-windows")
    else:
        yield rule.judge(dissent.share >= least, dissent.share, least)


def complete(results: Results) -> Findings:
    rule, worst, most = (
        Rule("ig-complete", "fail"),
        results.integrated.worst_error,
        results.config.thresholds.completeness,
    )
    yield rule.skip("no-gradient") if worst is None else rule.judge(worst <= most, worst, most)


def depends_on_weights(results: Results) -> Findings:
    rule, draws = Rule("depends-on-weights", "fail"), results.saliency.random_similarity
    most = results.config.thresholds.random_similarity
    yield rule.judge(fmean(draws) < most, fmean(draws), most) if draws else rule.skip("no-gradient")


def expectations_met(results: Results) -> Findings:
    rule, thresholds = Rule("expectations-met"), results.config.thresholds
    if not results.config.expect:
        yield rule.skip("no-expectations")
    for name, declared in results.config.expect.items():
        driver = results.effects.named(name)
        if driver.effect is None or driver.effect.share is None:
            yield rule.skip("untestable" if driver.effect is None else "constant-forecast", name)
        elif not results.data.counts.enough:
            yield rule.skip("too-few-windows", name)
        else:
            against_high = declared == "high" or (declared == "moderate" and driver.tier == "high")
            edge = thresholds.high_tier if against_high else thresholds.matters
            yield rule.judge(declared in driver.possible_tiers, driver.effect.share, edge, name)
