"""What does the model use, and can the explanations of that be trusted?"""

from statistics import fmean

from reportgen.judge.flags import largest_step_share
from reportgen.judge.rule import Findings, Rule, lacking
from reportgen.results import Evidence
from reportgen.results.judgement import Judgement


def uses_history(evidence: Evidence, judgement: Judgement) -> Findings:
    rule, past, least = Rule("uses-history"), evidence.effects.streams["dynamic"], evidence.config.thresholds.matters
    if past is None or past.share is None:
        yield rule.skip("untestable" if past is None else "constant-forecast")
    else:
        nowhere = largest_step_share(past) < least
        yield rule.judge(past.share.value >= least, past.share.value, least, reason="ignored" if nowhere else None)


def selection_agrees(evidence: Evidence, judgement: Judgement) -> Findings:
    rule, least = Rule("vsn-agrees"), evidence.config.thresholds.selection_agreement
    if not judgement.selection.agreement:
        yield rule.skip(lacking(evidence, "no-selection", "attention"))
    for stream, agreement in judgement.selection.agreement.items():
        if agreement.pairs:
            share = agreement.agreeing / agreement.pairs
            yield rule.judge(share >= least, share, least, stream)
        else:
            yield rule.skip("nothing-to-order" if evidence.data.counts.enough else "too-few-windows", stream)


def methods_agree(evidence: Evidence, judgement: Judgement) -> Findings:
    rule, dissent, least = Rule("methods-agree"), judgement.dissent, evidence.config.thresholds.method_agreement
    if dissent is None or (dissent.share and len(evidence.summary.shares["permutation"]) < 2):
        yield rule.skip(lacking(evidence, "nothing-to-order", "gradients", "integration"))
    elif not evidence.data.counts.enough:
        yield rule.skip("too-few-windows")
    else:
        yield rule.judge(dissent.share >= least, dissent.share, least)


def complete(evidence: Evidence, judgement: Judgement) -> Findings:
    rule, worst, most = (
        Rule("ig-complete", "fail"),
        evidence.integrated.worst_error,
        evidence.config.thresholds.completeness,
    )
    if worst is None:
        yield rule.skip(lacking(evidence, "no-gradient", "gradients", "integration"))
    else:
        yield rule.judge(worst <= most, worst, most)


def depends_on_weights(evidence: Evidence, judgement: Judgement) -> Findings:
    rule, draws = Rule("depends-on-weights", "fail"), evidence.saliency.random_similarity
    most = evidence.config.thresholds.random_similarity
    if draws:
        yield rule.judge(fmean(draws) < most, fmean(draws), most)
    else:
        yield rule.skip(lacking(evidence, "no-gradient", "gradients", "random-weights"))


def expectations_met(evidence: Evidence, judgement: Judgement) -> Findings:
    rule, thresholds = Rule("expectations-met"), evidence.config.thresholds
    if not evidence.config.expect:
        yield rule.skip("no-expectations")
    for name, declared in evidence.config.expect.items():
        driver = evidence.effects.named(name)
        if driver.effect is None or driver.effect.share is None:
            yield rule.skip("untestable" if driver.effect is None else "constant-forecast", name)
        elif not evidence.data.counts.enough:
            yield rule.skip("too-few-windows", name)
        else:
            against_high = declared == "high" or (declared == "moderate" and judgement.tier(name) == "high")
            edge = thresholds.high_tier if against_high else thresholds.matters
            yield rule.judge(declared in judgement.ratings[name].possible, driver.effect.share.value, edge, name)
