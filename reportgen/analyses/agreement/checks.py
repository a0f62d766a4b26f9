from reportgen.analyses.agreement import Agreement
from reportgen.analyses.checking import Evidence, Findings, Threshold, check, skip, warn_unless


@check("methods-agree", method=3, picture="gradients", method_agreement=Threshold(0.1))
def methods_agree(agreement: Agreement, evidence: Evidence) -> Findings:
    share, least = agreement.worst.share, evidence.config.thresholds["method_agreement"]
    if share and len(agreement.shares["permutation"]) < 2:
        yield skip("nothing-to-order")
    elif not evidence.scope.enough:
        yield skip("too-few-windows")
    else:
        yield warn_unless(share >= least, share, least)
