"""Can the selection weights and the gradients be trusted?"""

from statistics import fmean

from reportgen.judge.rule import Findings, Rule, lacking
from reportgen.results import Evidence
from reportgen.results.findings import SkipReason
from reportgen.results.judgement import Judgement


def selection_agrees(evidence: Evidence, judgement: Judgement) -> Findings:
    rule, least = Rule("vsn-agrees"), evidence.config.thresholds.selection_agreement
    if not judgement.selection.agreement:
        model = evidence.data.model
        unread = model.unread_selection or model.unlabelled_selection
        yield rule.skip("selection-unread" if unread else lacking(evidence, "no-selection", "attention"))
    for stream, agreement in judgement.selection.agreement.items():
        share = agreement.agreeing / agreement.pairs if agreement.pairs else None
        flagged = (*judgement.selection.understated, *judgement.selection.overstated)
        misstated = [name for name in flagged if evidence.weights[name].stream == stream]
        if misstated and (share is None or share >= least):
            yield rule.judge(False, len(misstated), 0, stream, "misstated")
        elif share is not None:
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
        otherwise: SkipReason = "no-gradient" if evidence.data.model.parameters else "no-weights"
        yield rule.skip(lacking(evidence, otherwise, "gradients", "random-weights"))
